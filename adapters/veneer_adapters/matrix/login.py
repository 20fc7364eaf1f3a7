"""Logging in once. A device's token and its keys are only of use together: without the keys, it starts afresh."""

import os
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from veneer_adapters.credentials import read_secret
from veneer_adapters.matrix.client import BadCertificate, Client, Json, Trouble, mapping, patiently, string
from veneer_adapters.matrix.config import MatrixConfig
from veneer_macros.errors import SetupError

T = TypeVar("T")

LOGIN_FILE = "login.json"


class Login(msgspec.Struct):
    homeserver: str
    user: str
    device: str
    token: str

    @property
    def key_store(self) -> str:
        return f"keys-{sha256(f'{self.user} {self.device}'.encode()).hexdigest()[:16]}.db"


class Vault:
    """The account's folder of secrets, which only its owner can read."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            folder.mkdir(parents=True, exist_ok=True)
            folder.chmod(0o700)
        except OSError as error:
            raise SetupError(f"Cannot keep Matrix keys in {folder}: {error.strerror}. Make it writable.") from None

    def read(self, name: str, kind: type[T]) -> T | None:
        try:
            return msgspec.json.decode((self.folder / name).read_bytes(), type=kind)
        except FileNotFoundError:
            return None
        except (OSError, msgspec.DecodeError):
            raise SetupError(f"Cannot read {self.folder / name}. Restore it from a backup, or delete it.") from None

    def write(self, name: str, value: object) -> None:
        draft = self.create(f"{name}.new")
        with draft.open("wb") as file:
            file.write(msgspec.json.encode(value))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.folder / name)

    def create(self, name: str) -> Path:
        (self.folder / name).touch(0o600)
        return self.folder / name


async def log_in(config: MatrixConfig, vault: Vault) -> Client:
    """A client on the saved device, or else on a new one."""
    token = read_secret(config.token_env, config.token_file)
    login = vault.read(LOGIN_FILE, Login)
    if not (
        login
        and (login.homeserver, login.user) == (config.homeserver, config.user)
        and token in (None, login.token)
        and (vault.folder / login.key_store).exists()
    ):
        login = await _new_login(config, token)
        vault.create(login.key_store)
        vault.write(LOGIN_FILE, login)
    client = Client(config.homeserver, config.user, str(vault.folder), login.key_store)
    client.restore_login(login.user, login.device, login.token)
    return client


def forget_login(vault: Vault) -> None:
    (vault.folder / LOGIN_FILE).unlink(missing_ok=True)


async def _new_login(config: MatrixConfig, token: str | None) -> Login:
    password = read_secret(config.password_env, config.password_file)

    async def ask() -> Any:
        client = Client(config.homeserver, config.user)
        try:
            if token:
                client.access_token = token
                return await client.call("GET", "account", "whoami")
            return await client.call("POST", "login", body=_password_request(config.user, password))
        finally:
            await client.close()

    try:
        answer = mapping(await patiently(f"log in at {config.homeserver}", ask, _needs_the_operator))
    except Trouble as trouble:
        raise SetupError(
            f"Cannot log in as {config.user} at {config.homeserver}: {trouble}. {_fix(trouble, token)}"
        ) from None
    user, device = string(answer.get("user_id")), string(answer.get("device_id"))
    if not user:
        raise SetupError(f"{config.homeserver} is not a Matrix homeserver. Check the homeserver setting.")
    if user != config.user:
        raise SetupError(f"That login belongs to {user}, not {config.user}. Correct the user setting.")
    if not device:
        raise SetupError(f"The token for {user} has no device, which encryption needs. Use a token from a login.")
    return Login(config.homeserver, user, device, token or string(answer.get("access_token")))


def _password_request(user: str, password: str | None) -> Json:
    return {
        "type": "m.login.password",
        "identifier": {"type": "m.id.user", "user": user},
        "password": password,
        "initial_device_display_name": "Veneer",
    }


def _needs_the_operator(trouble: Trouble) -> bool:
    return trouble.refused or isinstance(trouble, BadCertificate)


def _fix(trouble: Trouble, token: str | None) -> str:
    if isinstance(trouble, BadCertificate):
        return "Check the address, or name your own authority's certificate in SSL_CERT_FILE."
    if not trouble.code or trouble.status in (404, 405):
        return "Check the homeserver setting."
    return "Give the bot a new token." if token else "Check the user and the password."
