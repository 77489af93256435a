"""Where each copy comes from."""

from typing import NamedTuple

from server.common.sql import rows


class Provenance(NamedTuple):
    """As the original node has it."""

    node: str  # its id
    node_name: str
    source: str
    credit: str
    credit_url: str
    licence: str
    is_mirrored: bool  # otherwise it is here for subscribers, and no other node's business


def provenances() -> dict[int, Provenance]:
    """By the id of the source here."""
    found = rows(
        "SELECT source.id, original.id, original.name, copy.name, copy.credit, source.credit_url, source.licence,"
        " EXISTS (SELECT 1 FROM community_parcel WHERE source_id = source.id AND is_mirrored)"
        " FROM community_copy copy JOIN catalog_source source ON source.id = copy.source_id"
        " JOIN community_original original ON original.id = copy.original_id"
    )
    return {id: Provenance._make((*facts, bool(is_mirrored))) for id, *facts, is_mirrored in found}
