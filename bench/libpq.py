"""PostgreSQL's client library.  test/random has a link to this file."""

import ctypes
import subprocess
from ctypes import c_char_p, c_int, c_uint, c_void_p
from pathlib import Path
from typing import Any


def load() -> ctypes.CDLL:
    try:
        directory = subprocess.check_output(["pg_config", "--libdir"], text=True).strip()
        library = ctypes.CDLL(str(Path(directory, "libpq.so.5")))
    except OSError:
        library = ctypes.CDLL("libpq.so.5")
    signatures: dict[str, list[Any]] = {
        "PQconnectdb": [c_void_p, c_char_p],
        "PQstatus": [c_int, c_void_p],
        "PQerrorMessage": [c_char_p, c_void_p],
        "PQexec": [c_void_p, c_void_p, c_char_p],
        "PQputCopyData": [c_int, c_void_p, c_char_p, c_int],
        "PQputCopyEnd": [c_int, c_void_p, c_char_p],
        "PQgetResult": [c_void_p, c_void_p],
        "PQresultErrorField": [c_char_p, c_void_p, c_int],
        "PQntuples": [c_int, c_void_p],
        "PQnfields": [c_int, c_void_p],
        "PQftype": [c_uint, c_void_p, c_int],
        "PQfmod": [c_int, c_void_p, c_int],
        "PQgetvalue": [c_char_p, c_void_p, c_int, c_int],
        "PQgetisnull": [c_int, c_void_p, c_int, c_int],
        "PQclear": [None, c_void_p],
        "PQfinish": [None, c_void_p],
    }
    for name, (result, *arguments) in signatures.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


libpq = load()
