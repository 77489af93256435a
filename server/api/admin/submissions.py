"""Reviewing submissions in the admin."""

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from server.api.admin.reviewing import ReviewAdmin
from server.catalog.models import Submission
from server.sources import submissions


class SubmissionAdmin(ReviewAdmin):
    ordering = ["-pk"]
    list_display = ["id", "what", "submitter", "created", "state", "problem"]
    list_select_related = ["source", "user"]
    search_fields = ["url", "user__name"]
    actions = ["accept", "remove"]

    @admin.action(description="Accept")
    def accept(self, request: HttpRequest, chosen: QuerySet[Submission]) -> None:
        for submission in chosen:
            submissions.accept(submission)
        self.message_user(request, f"Submissions accepted: {len(chosen)}.")

    @admin.action(description="Remove, with whatever they brought")
    def remove(self, request: HttpRequest, chosen: QuerySet[Submission]) -> None:
        for submission in chosen:
            submissions.remove(submission)
        self.message_user(request, f"Submissions removed: {len(chosen)}.")

    def what(self, submission: Submission) -> str:
        return submissions.in_words(submission)

    def submitter(self, submission: Submission) -> str:
        return str(submission.user.name)

    @admin.display(ordering="verdict")
    def state(self, submission: Submission) -> str:
        return submissions.state_of(submission)

    def problem(self, submission: Submission) -> str:
        return submissions.problem_of(submission) or "-"
