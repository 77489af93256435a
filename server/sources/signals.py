"""What packages above this one can take part in."""

from django.dispatch import Signal

# Sent by a site's source as its crawl begins. A receiver returns a `site.helpers.Helper`, or None.
help_wanted = Signal()
