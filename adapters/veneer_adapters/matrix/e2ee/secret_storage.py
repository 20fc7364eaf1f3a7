"""Reads the secrets that a client such as Element keeps on the homeserver, encrypted under the recovery key.

No error here may quote the key, or be chained to one that does.
"""

import hmac
from contextlib import suppress
from functools import reduce
from operator import xor

from base58 import b58decode
from Crypto.Cipher import AES
from Crypto.Hash import SHA256
from Crypto.Protocol.KDF import HKDF
from unpaddedbase64 import decode_base64

from veneer_adapters.credentials import LoginRefusedError, read_secret
from veneer_adapters.matrix.client import Client, MatrixRequestError
from veneer_adapters.matrix.config import MatrixConfig
from veneer_adapters.matrix.events import Json, mapping, string

KEY_BYTES = 32
_PREFIX = b"\x8b\x01"


def read_recovery_key(config: MatrixConfig) -> bytes | None:
    if (typed := read_secret(config.recovery_key_env, config.recovery_key_file)) is None:
        return None
    with suppress(ValueError):
        decoded = b58decode("".join(typed.split()))
        key = decoded[len(_PREFIX) : -1]  # the last byte is for parity
        if decoded.startswith(_PREFIX) and len(key) == KEY_BYTES and reduce(xor, decoded) == 0:
            return key
    raise LoginRefusedError(
        f"The recovery key of {config.user} is mistyped. It is 12 groups of four letters and digits, "
        "as Element showed it; a security phrase will not do."
    )


async def fetch_secret(client: Client, name: str, key: bytes) -> bytes:
    """Fetch and decrypt a secret that is stored in base 64, as signing keys are."""
    try:
        stored = mapping(await client.call("GET", "user", client.user_id, "account_data", name))
    except MatrixRequestError as error:
        if error.code != "M_NOT_FOUND":
            raise
        stored = {}
    if not (copies := mapping(stored.get("encrypted"))):
        raise LoginRefusedError(
            f"The homeserver keeps no signing key for {client.user_id}, so a recovery key opens nothing. "
            "Set up recovery in Element's encryption settings, and give the bot the key that it shows."
        )
    for copy in copies.values():  # one for each recovery key
        with suppress(ValueError):
            return _decrypt(mapping(copy), name, key)
    raise LoginRefusedError(f"That recovery key is not the current one of {client.user_id}. Give the bot the newest.")


def _decrypt(copy: Json, name: str, key: bytes) -> bytes:
    """Undo `m.secret_storage.v1.aes-hmac-sha2`, or raise `ValueError`."""
    iv, ciphertext, mac = (decode_base64(string(copy.get(part))) for part in ("iv", "ciphertext", "mac"))
    aes_key, mac_key = HKDF(key, KEY_BYTES, bytes(KEY_BYTES), SHA256, 2, name.encode())
    if not hmac.compare_digest(mac, hmac.digest(mac_key, ciphertext, "sha256")):
        raise ValueError("another key encrypted it")
    plaintext = AES.new(aes_key, AES.MODE_CTR, nonce=b"", initial_value=iv).decrypt(ciphertext)
    return bytes(decode_base64(plaintext.decode()))
