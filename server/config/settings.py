"""Django's settings. What an operator can set is in `environment`."""

from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

from django.utils.functional import lazy

import mobile_client
from server.common import page_cache
from server.config.data_folder import open_data_folder, secret_key
from server.config.environment import origin_of, read_environment

_environment = read_environment()
_client = Path(mobile_client.__file__).parent

DATA_FOLDER = _environment.data
PUBLIC_URL = _environment.url
MAP_STYLE = _environment.map_style
MAP_ORIGINS = [origin_of(url) for url in (MAP_STYLE, *_environment.map_hosts) if url]
WORKERS = _environment.workers
OPEN_SIGN_UP = _environment.open_sign_up
REQUIRE_SIGN_IN = _environment.require_sign_in
RATE_LIMITS = _environment.rate_limits
PRIVATE_HOSTS = _environment.private_hosts
ENCODER = _environment.encoder
PUSH_CONTACT = _environment.push_contact
GEOFABRIK_URL = _environment.geofabrik_url
CRAWL_DELAY = _environment.crawl_delay
REVIEW_SUBMISSIONS = _environment.review_submissions
DATABASE_URL = _environment.database_url
REDIS_URL = _environment.redis_url
OPENSEARCH_URLS = _environment.opensearch_urls
OPENSEARCH_SHARDS = _environment.shards
OPENSEARCH_REPLICAS = _environment.replicas
JSON_LOGS = _environment.json_logs
METRICS_TOKEN = _environment.metrics_token
COMMUNITY = _environment.community
JOIN = _environment.join
MIRROR_QUOTA = _environment.mirror_quota
CRAWL_QUOTA = _environment.crawl_quota
BRIDGES = _environment.bridges

DEBUG = False
open_data_folder(DATA_FOLDER)
SECRET_KEY = lazy(secret_key, str)()  # in a cluster it is in the database
# `middleware.known_hosts_only` checks instead, as Django's list cannot say "any IP address".
ALLOWED_HOSTS = ["*"]
PUBLIC_HOST = urlsplit(PUBLIC_URL).hostname
PUBLIC_NETLOC = urlsplit(PUBLIC_URL).netloc
DATA_UPLOAD_MAX_MEMORY_SIZE = 10_000_000

INSTALLED_APPS = [
    "server.api.admin.apps.AdminConfig",
    "django.contrib.contenttypes",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "server.storage",
    "server.monitoring",
    "server.accounts",
    "server.catalog",
    "server.index",
    "server.tracking",
    "server.alerts",
    "server.community",
    "server.config",
]
MIDDLEWARE = [
    "server.config.middleware.log_requests",
    "server.config.middleware.known_hosts_only",
    "server.config.middleware.content_security_policy",
    "server.config.middleware.https_at_the_public_address",
    "django.middleware.security.SecurityMiddleware",
    "server.config.middleware.Compression",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "server.api.admin.gate.admin_gate",
    "django.middleware.csrf.CsrfViewMiddleware",  # for the admin's forms. The API goes by the Origin header
]
# A local name must stay open to plain HTTP, by which phones fetch the certificate of --lan.
HTTPS_ONLY = PUBLIC_URL.startswith("https:") and not f".{PUBLIC_HOST}".endswith((".local", ".localhost"))
SECURE_HSTS_SECONDS = 365 * 86_400 if HTTPS_ONLY else 0
CSRF_COOKIE_SECURE = HTTPS_ONLY
SILENCED_SYSTEM_CHECKS = [
    # Django's redirect would turn away loopback, health checks and trackers, and loop behind a proxy that does not
    # say which scheme it was asked by. `https_at_the_public_address` redirects instead.
    "security.W008",
    # HSTS for subdomains, and in browsers' built-in lists, would shut the operator's other sites out of plain HTTP.
    "security.W005",
    "security.W021",
]
MESSAGE_STORAGE = "django.contrib.messages.storage.cookie.CookieStorage"
CSRF_TRUSTED_ORIGINS = [origin_of(PUBLIC_URL)] if PUBLIC_URL else []
CSRF_COOKIE_PATH = "/admin/"
FILE_UPLOAD_TEMP_DIR = DATA_FOLDER  # from where an upload is moved into place without being copied
FILE_UPLOAD_PERMISSIONS = 0o600
ROOT_URLCONF = "server.config.urls"
CHANNEL_LAYERS = {"default": {"BACKEND": "server.api.layer.WakeLayer"}}
AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"} for name in ("MinimumLength", "CommonPassword")
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_client / "templates", Path(__file__).parents[1] / "api/admin/templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

EMBEDDED_DATABASE = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": DATA_FOLDER / "catalogue.sqlite",
    "OPTIONS": {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        # What is acknowledged is on disk, and what is deleted is overwritten.
        "init_command": "PRAGMA synchronous=FULL; PRAGMA secure_delete=ON; PRAGMA journal_size_limit=8000000;"
        f" PRAGMA cache_size=-{page_cache.LARGE_KILOBYTES}",
    },
}
_postgresql = {"ENGINE": "server.common.postgres", "NAME": urlsplit(DATABASE_URL).path[1:] or "-", "URL": DATABASE_URL}
DATABASES = {"default": {**(_postgresql if DATABASE_URL else EMBEDDED_DATABASE), "CONN_MAX_AGE": None}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

STATIC_URL = "/static/"
STATICFILES_DIRS = [_client / "static"]
WHITENOISE_USE_FINDERS = True  # there is no step that collects static files
# Outside tile servers insist on knowing which site asks.
SECURE_REFERRER_POLICY = "strict-origin-when-cross-origin" if MAP_STYLE else "same-origin"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PERMISSION_CLASSES": [],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "server.api.json.AlwaysJson",
    "DEFAULT_PARSER_CLASSES": ["server.api.json.JsonParser"],
    "DEFAULT_RENDERER_CLASSES": ["server.api.json.JsonRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "server.api.problems.handle_exception",
    "UNAUTHENTICATED_USER": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Hereabouts",
    "DESCRIPTION": "Search for what is around you. Distances are metres, times ISO 8601 and errors RFC 9457.",
    "VERSION": version("hereabouts"),
    "APPEND_COMPONENTS": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    "SECURITY": [{"token": []}],
    "SERVE_INCLUDE_SCHEMA": False,
    "ENUM_NAME_OVERRIDES": {
        "Kind": "server.catalog.records.KINDS",
        "TokenKind": ["api", "forwarder"],
        "ReferentKind": "geonames.ReferentKind.__args__",
    },
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"validatorUrl": None},
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"discreet": {"()": "server.config.logs.formatter", "as_json": JSON_LOGS}},
    "filters": {"once": {"()": "server.config.logs.OncePerOutage"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "discreet", "filters": ["once"]}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "server": {"level": "INFO"},
        "uvicorn": {"level": "ERROR"},  # below this, it quotes a websocket's address
        "opensearch": {"level": "CRITICAL"},  # it quotes queries
        # Django's messages quote the path, and a tile's path is a position. `log_requests` reports instead.
        "django": {"handlers": [], "level": "CRITICAL"},
    },
}
