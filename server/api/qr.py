import segno
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from server.api.access import OpenView
from server.api.inputs import Body, checked
from server.api.schemas import OBJECT

MAX_CHARACTERS = 1_200  # a phone's camera cannot read much more from a screen


class Link(Body):
    text = serializers.RegexField(
        r"^[!-~]+$", max_length=MAX_CHARACTERS, error_messages={"invalid": "Give a link, in ASCII without spaces."}
    )


class QrCode(OpenView):
    @extend_schema(request=Link, responses=OBJECT)
    def post(self, request: Request) -> Response:
        """A link as a QR code, whose `image` is a data URI. It is a POST because such links hold tokens."""
        code = segno.make_qr(checked(Link, request.data)["text"], mask=0)  # choosing a mask takes ten times as long
        return Response({"image": code.svg_data_uri(scale=8, light="#fff")})
