"""The table of public suffixes, shared hosts and listed hosts."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from rubricator.classifier.features.addresses import Codes, host_key
from rubricator.classifier.features.keys import KeyTable
from rubricator.classifier.reading.urls import unicode_host


class HostTable(NamedTuple):
    table: KeyTable
    codes: Codes

    @classmethod
    def of(cls, codes: Mapping[str, int]) -> "HostTable":
        names = (unicode_host(host).encode() for host in codes)
        keys = np.array([host_key(np.frombuffer(name, np.uint8)) for name in names], np.uint64)
        keys, firsts = np.unique(keys, return_index=True)
        return cls(KeyTable.of(keys), np.array(list(codes.values()), np.uint16)[firsts])
