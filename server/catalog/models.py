from django.db import models

from server.accounts.viewers import Visibility

MIRROR = "mirror"  # the type of a source that is a copy of another node's


class Origin(models.TextChoices):
    """Who chose a source. Only the operator's can be official."""

    OPERATOR = "operator"
    SUBMISSION = "submission"
    SPIDER = "spider"
    NODE = "node"


class Source(models.Model):
    name = models.CharField(max_length=100, unique=True)
    type = models.CharField(max_length=20)
    visibility = models.CharField(max_length=10, choices=Visibility)
    credit = models.TextField(blank=True)
    credit_url = models.TextField(blank=True)
    # These describe the last finished load.
    loaded_at = models.DateTimeField(null=True)
    counts = models.JSONField(default=dict)
    box = models.JSONField(null=True)  # west, south, east, north
    centre = models.JSONField(null=True)  # lon, lat
    licence = models.TextField(blank=True, default="")
    edits = models.BigIntegerField(default=0)  # counts the writes that changed its resources

    # Where it comes from, and how it is read.
    address = models.TextField(blank=True, default="")  # a URL, a path, geofabrik:REGION or upload:FILE
    options = models.JSONField(default=dict)  # `sources.options.Options`
    live = models.BooleanField(default=False)  # a list of what is so now, in which empty means all clear
    credentials = models.JSONField(default=dict)  # a site's or a database's, which are never shown
    memory = models.JSONField(default=dict)  # what one run leaves for the next, such as the version it fetched
    origin = models.CharField(max_length=10, choices=Origin, default=Origin.OPERATOR)
    # The list of feeds, home page or spider that added it, and with which it is removed.
    found_by = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")

    # When it runs, in seconds.
    interval = models.PositiveIntegerField(null=True)  # null leaves it to the type, and 0 means never
    interval_is_fixed = models.BooleanField(default=False)  # by the operator, so that it does not adapt
    urgent = models.BooleanField(default=False)  # it gives warnings, and goes ahead of the others
    due = models.FloatField(null=True)
    leased_until = models.FloatField(default=0)
    request = models.CharField(max_length=10, blank=True, default="")  # `sources.schedule.Request`

    # How its runs went.
    activity = models.TextField(blank=True, default="")  # of the run that holds the lease
    ran_at = models.FloatField(null=True)
    succeeded_at = models.FloatField(null=True)
    summary = models.TextField(blank=True, default="")  # of the last run that read anything
    failures = models.PositiveIntegerField(default=0)  # in a row
    failing_since = models.FloatField(null=True)
    error = models.TextField(blank=True, default="")
    held = models.BooleanField(default=False)  # the last run would have removed most of it
    reported_stale = models.BooleanField(default=False)

    resources: "models.Manager[Resource]"

    def __str__(self) -> str:
        return self.name

    @property
    def trusted_address(self) -> str:
        """The one that the operator gave, whose host may be private."""
        if self.found_by:
            return str(self.found_by.trusted_address)
        return self.address if self.origin == Origin.OPERATOR else ""


class Resource(models.Model):
    """Written only by `catalog.writing`. An id is never used twice."""

    source = models.ForeignKey(Source, models.PROTECT, db_column="source", db_index=False, related_name="resources")
    own_id = models.TextField()  # the source's id for it, made `indexable`
    record = models.TextField()  # `catalog.records.Record` as JSON
    severe_until = models.FloatField(null=True)  # finds the warnings in force without the index
    changed_at = models.FloatField(null=True)  # of an event, which tells another node whether it is news there

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "own_id"], name="one_resource_per_own_id")]
        indexes = [
            models.Index(fields=["severe_until"], name="warnings", condition=models.Q(severe_until__isnull=False))
        ]

    def __str__(self) -> str:
        return self.own_id


class Consumer(models.TextChoices):
    INDEX = "index"
    ALERTS = "alerts"
    EVENT_ALERTS = "events"  # a queue of their own, so that they never wait behind a load
    STATUS_ALERTS = "status"  # `before` is the resource's earlier status


class Change(models.Model):
    """Tells one consumer to look at a resource again. The resource may be gone by then."""

    consumer = models.CharField(max_length=10, choices=Consumer)
    resource = models.BigIntegerField()
    # For alerts, which must know what began to be true, and when.
    source = models.BigIntegerField(null=True)
    at = models.FloatField(null=True)
    before = models.TextField(blank=True, default="")
    after = models.TextField(blank=True, default="")
    postponed_for = models.TextField(db_default="")  # the subscriptions that could not be decided without the index

    class Meta:
        indexes = [
            models.Index(fields=["consumer", "id"], name="changes_in_order"),
            models.Index(fields=["resource"], name="record_changes", condition=models.Q(consumer="alerts")),
            models.Index(fields=["resource"], name="status_changes", condition=models.Q(consumer="status")),
            models.Index(fields=["id"], name="postponed_changes", condition=models.Q(postponed_for__gt="")),
        ]

    def __str__(self) -> str:
        return f"{self.consumer} {self.resource}"


class LiveValue(models.Model):
    """One value of a resource's status. Written only by `catalog.status_writing`."""

    source = models.ForeignKey(Source, models.CASCADE, db_column="source", db_index=False)
    resource = models.BigIntegerField()
    key = models.TextField()
    value = models.TextField()  # as JSON
    reporter = models.CharField(max_length=10)  # "sensor" or "person"
    time = models.FloatField()
    expires = models.FloatField(db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["resource", "key"], name="one_value_per_key")]
        indexes = [models.Index(fields=["source", "key"], name="values_by_key")]

    def __str__(self) -> str:
        return self.key


class Sensor(models.Model):
    """A token that can set the status of one source's resources, and nothing else."""

    name = models.CharField(max_length=100, unique=True)
    source = models.ForeignKey(Source, models.CASCADE)
    digest = models.CharField(max_length=64, unique=True)
    last_report = models.DateTimeField(null=True)

    source_id: int

    def __str__(self) -> str:
        return self.name


class AreaCodes(models.Model):
    """Which of a source's boundaries have which codes. It is worked out again after each load."""

    source = models.OneToOneField(Source, models.CASCADE, primary_key=True)
    loaded_at = models.DateTimeField()
    resources = models.JSONField()  # their ids, by "SCHEME:CODE"

    def __str__(self) -> str:
        return f"Codes of source {self.pk}"


class Crawl(models.Model):
    """How far a site's crawl has come. It outlives a run that is killed."""

    source = models.OneToOneField(Source, models.CASCADE, primary_key=True)
    began = models.FloatField(default=0)  # the latest look at every page. One that was checked before is due
    is_finished = models.BooleanField(default=False)
    is_settled = models.BooleanField(default=False)  # link ranks and removals are up to date
    reader = models.TextField(default="")  # a digest of what, besides a page, decides its records
    visit_ids = models.JSONField(default=list)  # the parts of addresses that were found to say nothing
    rest_until = models.FloatField(default=0)  # by Retry-After

    def __str__(self) -> str:
        return f"Crawl of source {self.pk}"


class CrawledPage(models.Model):
    source = models.ForeignKey(Source, models.CASCADE, db_column="source", db_index=False)
    key = models.TextField()
    facts = models.TextField()  # `sources.site.pages.Page` as JSON
    contents = models.BinaryField(default=b"")  # `sources.site.pages.Contents`, packed

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "key"], name="one_page_per_key")]

    def __str__(self) -> str:
        return self.key


class WantedPage(models.Model):
    """An address that a site's crawl is to fetch at once."""

    source = models.ForeignKey(Source, models.CASCADE)
    url = models.TextField()

    def __str__(self) -> str:
        return self.url


class Demand(models.Model):
    """A member's search that found too little, for which sites are being crawled."""

    user = models.ForeignKey("accounts.User", models.CASCADE)
    created = models.FloatField()
    topic = models.TextField()  # emptied when it is done
    town = models.TextField()
    waiting_for = models.ManyToManyField(Source, related_name="demands")

    def __str__(self) -> str:
        return f"Demand {self.pk}"


class Wrapper(models.Model):
    """Reads places from a site's pages, as the operator showed on one of them."""

    source = models.ForeignKey(Source, models.CASCADE)
    url = models.TextField()  # of that page
    examples = models.JSONField()
    rules = models.JSONField()
    problem = models.TextField(blank=True, default="")  # since it stopped matching

    def __str__(self) -> str:
        return self.url


class Submission(models.Model):
    """A feed, a page or a place that a user has put forward."""

    user = models.ForeignKey("accounts.User", models.CASCADE)
    created = models.DateTimeField(auto_now_add=True)
    url = models.TextField(blank=True, default="")
    place = models.JSONField(null=True)  # `sources.submissions.Place`
    verdict = models.CharField(max_length=10, blank=True, default="")  # "accepted" or "removed"
    source = models.ForeignKey(Source, models.SET_NULL, null=True)

    def __str__(self) -> str:
        return self.place["name"] if self.place else self.url
