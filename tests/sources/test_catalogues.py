import pytest

from server.common.errors import Refusal
from server.sources.catalogues import DataSet, find

TURTLE = """@prefix dcat: <http://www.w3.org/ns/dcat#> . @prefix dct: <http://purl.org/dc/terms/> .
@prefix foaf: <http://xmlns.com/foaf/0.1/> . @prefix hydra: <http://www.w3.org/ns/hydra/core#> .
<#page> hydra:nextPage "page-2.rdf" .
<#trees> a dcat:Dataset ; dct:title "Trees" ; dcat:distribution [ dcat:downloadURL <https://example.org/trees.csv> ] .
"""
RDF = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcat="http://www.w3.org/ns/dcat#"
 xmlns:dct="http://purl.org/dc/terms/" xmlns:foaf="http://xmlns.com/foaf/0.1/">
<dcat:Dataset rdf:about="urn:wc"><dct:title xml:lang="de">Öffentliche Toiletten</dct:title>
<dct:publisher><foaf:Agent><foaf:name>Stadt</foaf:name></foaf:Agent></dct:publisher>
<dcat:distribution><dcat:Distribution><dcat:accessURL rdf:resource="https://example.org/get?id=4"/>
<dct:format rdf:resource="http://publications.europa.eu/resource/authority/file-type/GEOJSON"/>
<dct:license rdf:resource="https://example.org/zero"/></dcat:Distribution></dcat:distribution></dcat:Dataset></rdf:RDF>"""


def test_ckan_gives_each_data_set_s_best_file(publisher):
    files = [{"format": each.upper(), "url": f"https://example.org/wc.{each}"} for each in ("pdf", "csv", "geojson")]
    packages = [
        {"title": "Toilets", "license_title": "CC0", "organization": {"title": "City"}, "resources": files},
        {"title": "A report on toilets", "resources": files[:1]},
        {"title": "Inside", "resources": [{"format": "CSV", "url": "http://127.0.0.1:1/wc.csv"}]},
    ]
    publisher.put("/api/3/action/package_search", {"success": True, "result": {"results": packages}})
    assert find(f"{publisher.url}/dataset", "public toilets") == [
        DataSet("Toilets", "City", "CC0", "GeoJSON", "https://example.org/wc.geojson")
    ]
    assert "q=public+toilets" in publisher.asked[0].headers["target"]


def test_data_json_is_searched_by_title_description_and_keyword(publisher):
    def data_set(title, **more):
        return {"title": title, "distribution": [{"downloadURL": "/a", "mediaType": "text/csv"}], **more}

    described = [data_set("WC", keyword=["toilets"]), data_set("Trees"), data_set("Toilets")]
    publisher.put("/data.json", {"@context": f"{publisher.url}/context", "dataset": described})
    assert [each.title for each in find(publisher.url, "TOILET")] == ["Toilets", "WC"]
    assert find(publisher.url, "zoo") == []
    assert not publisher.statuses("/context")


def test_rdf_is_followed_from_page_to_page(publisher):
    publisher.put("/page-2.rdf", RDF)
    assert find(publisher.put("/catalog.ttl", TURTLE), "offentliche toiletten") == [
        DataSet("Öffentliche Toiletten", "Stadt", "https://example.org/zero", "GeoJSON", "https://example.org/get?id=4")
    ]


def test_a_site_that_is_no_catalogue_is_said_to_be_none(publisher):
    with pytest.raises(Refusal, match="no CKAN portal"):
        find(publisher.put("/", "<html>Welcome"), "toilets")
