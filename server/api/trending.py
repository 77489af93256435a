from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from server.api import schemas
from server.api.access import OpenView
from server.api.parameters import TrendingParameters
from server.search.trending import trending


class Trending(OpenView):
    @extend_schema(parameters=[TrendingParameters], responses={200: schemas.Trends, **schemas.REFUSED})
    def get(self, request: Request) -> Response:
        """The names and topics that an area's news has more of than it used to."""
        parameters = TrendingParameters.of(request.query_params)
        asked = parameters.request(self.profile)
        trends = trending(asked, self.viewer, asked.at or timezone.now())
        return Response({name: [trend._asdict() for trend in found] for name, found in trends._asdict().items()})
