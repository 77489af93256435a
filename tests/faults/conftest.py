from tests.sources.conftest import publisher as publisher
