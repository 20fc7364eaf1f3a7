"""The device's encryption keys: published, signed by the account, and kept in stock."""

import logging
import secrets
from collections.abc import Callable
from typing import Any

from Crypto.Signature import eddsa
from msgspec import Struct, field
from nio import Api, KeysUploadResponse
from unpaddedbase64 import encode_base64

from veneer_adapters.matrix.client import Client, Json, Trouble, patiently
from veneer_adapters.matrix.login import Vault
from veneer_macros.errors import SetupError

log = logging.getLogger(__name__)

SEEDS_FILE = "cross-signing.json"


class Seeds(Struct):
    master: bytes = field(default_factory=secrets.token_bytes)
    self_signing: bytes = field(default_factory=secrets.token_bytes)


async def set_up_keys(client: Client, vault: Vault) -> None:
    for name in ("decrypt_event", "_decrypt_megolm_no_error"):
        setattr(client.olm, name, _surviving_junk(getattr(client.olm, name)))
    await patiently(f"publish keys at {client.homeserver}", lambda: _publish(client, vault), _logged_out)


async def tend_keys(client: Client, one_time_keys: int | None) -> None:
    """After each sync. What fails now is still due after the next."""
    if one_time_keys == 0:
        client.olm.uploaded_key_count = 0  # nio takes 0 for no news, and would never restock
    try:
        if client.should_upload_keys:
            await _upload(client)
        if client.should_query_keys:
            await client.keys_query()
        if client.should_claim_keys:
            await client.keys_claim(client.get_users_for_key_claiming())
        for message in list(client.outgoing_to_device_messages):
            await client.to_device(message)
    except Trouble as trouble:
        log.warning("Cannot exchange encryption keys at %s: %s.", client.homeserver, trouble)


def _logged_out(trouble: Trouble) -> bool:
    return trouble.logged_out


def _surviving_junk(decrypt: Callable[..., Any]) -> Callable[..., Any]:
    """nio raises on some malformed ciphertexts, so one of them would break the same sync at every retry."""

    def guarded(*arguments: object) -> Any:
        try:
            return decrypt(*arguments)
        except Exception as error:
            log.warning("Skipped a malformed encrypted event (%s).", type(error).__name__)
            return None

    return guarded


async def _upload(client: Client) -> None:
    keys = client.olm.share_keys()
    client.olm.save_account()  # first, or a crash would leave published keys whose private halves are lost
    await client.receive_response(KeysUploadResponse.from_dict(await client.call("POST", "keys", "upload", body=keys)))


async def _publish(client: Client, vault: Vault) -> None:
    user, device = client.user_id, client.device_id
    query = {"device_keys": {user: [device]}}
    published = await client.call("POST", "keys", "query", body=query)
    if not published.get("device_keys", {}).get(user, {}).get(device):
        client.olm.account.shared = False
        await _upload(client)
        published = await client.call("POST", "keys", "query", body=query)
    device_keys = published["device_keys"][user][device]
    if device_keys["keys"].get(f"ed25519:{device}") != client.olm.account.identity_keys["ed25519"]:
        raise SetupError(
            f"The token for {user} belongs to a device whose keys are not in {vault.folder}. "
            "Give the bot a token that nothing else has used, or a password."
        )
    try:
        await _cross_sign(client, vault, device_keys, published.get("master_keys", {}).get(user))
    except Trouble as trouble:
        if trouble.logged_out or not trouble.refused:
            raise
        log.warning("Cannot sign the device of %s: %s. Some clients will not talk to it.", user, trouble)


async def _cross_sign(client: Client, vault: Vault, device_keys: Json, known_master: Json | None) -> None:
    """Clients may withhold room keys from a device that its owner has not signed. An identity is never replaced."""
    user = client.user_id
    if (seeds := vault.read(SEEDS_FILE, Seeds)) is None:
        vault.write(SEEDS_FILE, seeds := Seeds())
    master, self_signing = _SigningKey(user, seeds.master), _SigningKey(user, seeds.self_signing)
    if known_master is None:
        identity = {
            "master_key": master.sign(master.described("master")),
            "self_signing_key": master.sign(self_signing.described("self_signing")),
        }
        await client.call("POST", "keys", "device_signing", "upload", body=identity)
    elif master.id not in known_master["keys"]:
        raise Trouble("the account's identity was set up elsewhere; give the bot an account of its own", 403)
    if self_signing.id not in device_keys["signatures"].get(user, {}):
        signed = {user: {client.device_id: self_signing.sign(device_keys)}}
        if (await client.call("POST", "keys", "signatures", "upload", body=signed)).get("failures"):
            raise Trouble("the homeserver rejected the signature", 400)


class _SigningKey:
    def __init__(self, user: str, seed: bytes) -> None:
        self._user = user
        self._key = eddsa.import_private_key(seed)
        self._public = encode_base64(self._key.public_key().export_key(format="raw"))
        self.id = f"ed25519:{self._public}"

    def described(self, usage: str) -> Json:
        return {"user_id": self._user, "usage": [usage], "keys": {self.id: self._public}}

    def sign(self, document: Json) -> Json:
        covered = {key: value for key, value in document.items() if key not in ("signatures", "unsigned")}
        signature = eddsa.new(self._key, "rfc8032").sign(Api.to_canonical_json(covered).encode())
        return covered | {"signatures": {self._user: {self.id: encode_base64(signature)}}}
