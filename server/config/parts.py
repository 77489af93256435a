from django.conf import settings


def where_the_data_is() -> str:
    """Said at each start, where a setting that one machine lacks then shows."""
    store = f"the PostgreSQL database {settings.DATABASES['default']['NAME']}" if settings.DATABASE_URL else ""
    if not (store or settings.OPENSEARCH_URLS or settings.REDIS_URL):
        return f"Its data is in {settings.DATA_FOLDER}"
    index = "OpenSearch" if settings.OPENSEARCH_URLS else settings.DATA_FOLDER
    redis = "It uses Redis" if settings.REDIS_URL else "It has no Redis, so other machines' alerts reach it late"
    return f"Its data is in {store or settings.DATA_FOLDER}, and its index in {index}. {redis}"
