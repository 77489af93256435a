"""The forms that describe a source."""

import tempfile
import time
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import Any

from django import forms
from django.conf import settings
from django.core.files.move import file_move_safe

from server.accounts.viewers import Visibility
from server.catalog.models import Source
from server.common.errors import Refusal
from server.sources import addresses, defining, options
from server.sources.database import urls
from server.sources.names import EVENTS, checked_name
from server.sources.types import TYPES
from server.sources.workspace import upload_name
from server.storage.files import files

OPTIONS = options.described()
LONGEST_OPTION = 100_000  # the picks of a large database
_WISHES = ("type", "visibility", "live", "credit", "credit_url", "licence")


def _text(label: str, help_text: str = "", longest: int = 2_000) -> forms.CharField:
    wide = forms.TextInput({"class": "vLargeTextField"})
    return forms.CharField(label=label, help_text=help_text, required=False, max_length=longest, widget=wide)


def _choice(automatic: str, values: list[str]) -> forms.ChoiceField:
    return forms.ChoiceField(choices=[("", automatic), *((value, value) for value in values)], required=False)


_OptionFields = type(
    "_OptionFields",
    (forms.Form,),
    {
        name: _text(options.flag(name), f"{placeholder}: {text}", LONGEST_OPTION)
        for name, (placeholder, text) in OPTIONS.items()
    },
)


class SourceForm(forms.ModelForm, _OptionFields):  # type: ignore[type-arg, misc, valid-type]
    """Its fields are not the model's own, as `defining` makes the changes, just as it does for the shell."""

    url = _text("Address", "A web address, geofabrik:REGION, or postgresql://USER@HOST/DATABASE.")
    password = forms.CharField(
        label="Database password",
        help_text="It is never shown. Left empty, it stays as it is.",
        required=False,
        strip=False,
        max_length=2_000,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    upload = forms.FileField(label="Or a file", required=False, help_text="A shapefile goes in a zip archive.")
    title = _text("Name", "Left empty, it is the file's.")
    source_type = _choice("told from the content", list(TYPES))
    seen_by = _choice("as suits its type", Visibility.values)
    every = _text("Refresh every", "As in 15min, 6h, 1d or never. Left empty, it is as suits its type.")
    is_live = forms.BooleanField(label="Live list", required=False, help_text="In which empty means all clear.")
    credit_text = _text("Credit", "Shown with its results.")
    credit_link = _text("Credit's link")
    terms = _text("Licence")

    FIELD_OF_WISH = dict(
        zip(_WISHES, ("source_type", "seen_by", "is_live", "credit_text", "credit_link", "terms"), strict=True)
    )

    class Meta:
        model = Source
        fields: list[str] = []

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        source: Source = self.instance
        if source.pk:
            self.initial |= source.options | {
                field: getattr(source, wish) for wish, field in self.FIELD_OF_WISH.items()
            }
            self.initial["url"] = source.address if _may_be_given(source.address) else ""
            self.initial["every"] = "" if source.interval is None else options.interval_text(source.interval)
        # A form that is refused comes back with what was typed, so a password is taken out of that.
        self._typed_url = self.data.get("url", "").strip()
        if self._typed_url and not addresses.is_web(self._typed_url):
            self.data = self.data.copy()  # type: ignore[attr-defined]
            self.data["url"] = _without_password(self._typed_url)
        if source.type == EVENTS:
            for name in self.fields.keys() - {"seen_by"}:
                self.fields[name].disabled = True
            self.fields["source_type"] = forms.CharField(disabled=True)

    def clean(self) -> None:
        try:
            if not self.errors:
                self._check()
        except Refusal as refusal:
            self.add_error(None, str(refusal))
        if self.errors and (self.cleaned_data.get("password") or _has_a_password(self._typed_url)):
            self.add_error("password", "Type it again, as it is never shown.")

    def apply(self) -> Source:
        upload = self.cleaned_data["upload"]
        if self.instance.pk:
            source = defining.change(self.instance.name, self._wishes, self._address or None)
        else:
            source = defining.add(self._address, self.cleaned_data["title"], self._wishes)
        if upload:
            _keep(upload, upload_name(source.pk))
            Source.objects.filter(pk=source.pk).update(due=time.time())
        return source

    def _check(self) -> None:
        given, is_new = self.cleaned_data, self.instance.pk is None
        has_password = bool(given["password"]) or _has_a_password(self._typed_url)
        url = self._typed_url if "url" in self.changed_data or is_new or has_password else ""
        if (url and given["upload"]) or (is_new and not url and not given["upload"]):
            raise Refusal("Give either an address or a file.")
        # The server's own files are for the shell.
        if addresses.is_path(url) or urls.is_sqlite(url) or url.startswith(addresses.UPLOAD):
            raise Refusal(
                "Give a web address that starts with https:// or http://, geofabrik:REGION or postgresql://."
                " A SQLite file is uploaded, or added in the shell."
            )
        address = addresses.UPLOAD + given["upload"].name if given["upload"] else url and addresses.checked_address(url)
        self._address = url if urls.is_database(url) else address
        if given["password"] and not urls.is_database(url):
            raise Refusal("The password is for an address that starts with postgresql://.")
        if given["password"]:
            self._address = urls.with_password(url, given["password"])
        changed = {
            wish: given[field]
            for wish, field in self.FIELD_OF_WISH.items()
            if field in self.changed_data or (is_new and given[field])
        }
        every = given["every"] if is_new or "every" in self.changed_data else ""
        interval = options.interval_in(every) if every else 0 if given["upload"] else None
        self._wishes = defining.Wishes(**changed, interval=interval, options={name: given[name] for name in OPTIONS})
        if not is_new and self._wishes.visibility == "":
            raise Refusal("Choose who may see it.")
        trial = copy(self.instance)
        trial.address = address or trial.address
        defining.grant(trial, self._wishes)
        if is_new:
            name = checked_name(given["title"] or defining.default_name(address))
            if Source.objects.filter(name=name).exists():
                raise Refusal(f'There is a source named "{name}" already. Give this one another name.')


class CatalogueForm(forms.Form):
    catalogue = forms.CharField(help_text="The address of a CKAN portal or a DCAT catalogue.", max_length=2_000)
    words = forms.CharField(max_length=200)


def _may_be_given(address: str) -> bool:
    return addresses.is_remote(address) or urls.is_postgresql(address)


def _has_a_password(url: str) -> bool:
    return not addresses.is_web(url) and addresses.shown(url) != url


def _without_password(url: str) -> str:
    with suppress(Refusal):
        if urls.is_postgresql(url):
            return urls.parted(url).address
    return addresses.shown(url)


def _keep(upload: Any, name: str) -> None:
    with tempfile.TemporaryDirectory(dir=settings.DATA_FOLDER) as folder:
        draft = Path(folder, "upload")
        if hasattr(upload, "temporary_file_path"):
            file_move_safe(upload.temporary_file_path(), str(draft))
        else:
            draft.write_bytes(upload.read())
        files().keep(name, draft)
