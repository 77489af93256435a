"""Where a query looks."""

from server.geo.areas import Area, Circle, Region
from server.geo.box import Point
from server.search import weights
from server.search.interpretation import Interpretation
from server.search.query import Request
from server.search.references import Reference


def geography_of(
    request: Request, asked: Interpretation, reference: Reference | None, here: Point
) -> tuple[Point, float | None, tuple[Area, ...]]:
    """Where distances are from, how far they may go, and the areas to stay in."""
    areas: list[Area] = [Region(request.within)] if request.within else []
    origin = asked.position or here
    if reference and asked.where:
        area = reference.area if asked.where.relation != "near" else None
        if area and asked.where.relation == "named":  # an address may lie a little outside its postal town
            area = Circle(reference.point, 2 * area.size + weights.LOCALITY_REACH_METRES)
        areas += [area] if area else []
        is_here_already = asked.where.relation == "named" and area and area.contains(here)
        origin = here if is_here_already else reference.point
    if origin == here:
        radii = [radius for radius in (request.radius, asked.within) if radius is not None]
        return origin, min(radii, default=None), tuple(areas)
    if request.radius is not None:
        areas.append(Circle(here, request.radius))
    return origin, asked.within, tuple(areas)
