"""Packing JSON into a string inside a record, and unpacking it.

A JSON parser passes over a string far faster than over the object in it. So what a request rarely
reads of a record costs it little.
"""

import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Mapping
from typing import Any

from yumina.files.documents import PlainDocument
from yumina.files.fields import Fields
from yumina.syntax import limits
from yumina.syntax.messages import phrase

packed = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode
"""Gives the compact JSON text of a value."""


def compressed(data: object) -> str:
    """A value's JSON, compressed. It is in base64, which has no escapes to slow a JSON parser."""
    return b64encode(zlib.compress(packed(data).encode(errors="surrogatepass"), 1)).decode()


def unpacked(holder: Fields, key: str, beside: Mapping[str, Any]) -> Fields:
    """The object that is packed in `holder[key]`, joined with the members `beside` it.

    Raises `YuminaError` if it is damaged.
    """
    try:
        return Fields.of(PlainDocument({**beside, **json.loads(holder.string(key))}))
    except (TypeError, ValueError, RecursionError):
        return _damaged(holder, key)


def decompressed(holder: Fields, key: str) -> Fields:
    """The object that is compressed in `holder[key]`. Raises `YuminaError` if it is damaged.

    A record of format 2 has the object itself there.
    """
    if not isinstance(holder.get(key), str):
        return holder.child(key)
    try:
        data = zlib.decompressobj().decompress(b64decode(holder.string(key)), limits.SAVE_BYTES)
        return Fields.of(PlainDocument(json.loads(data)))
    except (ValueError, RecursionError, zlib.error):
        return _damaged(holder, key)


def _damaged(holder: Fields, key: str) -> Fields:
    holder.fault(key, phrase("this part of the record is damaged"))
    holder.finish()  # raises
    return holder
