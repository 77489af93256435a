from prometheus_client.parser import text_string_to_metric_families


class Scrape:
    """A reply of /metrics. Calling it adds up the samples of one name that have these labels."""

    def __init__(self, text):
        self.text = text
        self.samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]

    def __call__(self, name, **labels):
        named = (sample for sample in self.samples if sample.name == f"hereabouts_{name}")
        values = [sample.value for sample in named if labels.items() <= sample.labels.items()]
        assert values, (name, labels)
        return sum(values)
