"""The registered domain of a host, by the Public Suffix List."""

from functools import cache, lru_cache

from publicsuffixlist import PublicSuffixList

from rubricator.classifier.reading.urls import unicode_host


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList()


@lru_cache(maxsize=4096)
def registered_domain(host: str) -> str:
    """On a shared host, the tenant's. A host that has none stands for itself."""
    host = unicode_host(host)
    return str(_suffixes().privatesuffix(host) or host)
