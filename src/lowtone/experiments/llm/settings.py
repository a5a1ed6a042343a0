"""Where the language model is, and how it is asked."""

from urllib.parse import urlsplit

from pydantic import Field, field_validator

from lowtone.models.estimator import Settings

NAME = "llm"
KEY_VARIABLE = "LOWTONE_LLM_KEY"


class LlmSettings(Settings):
    model: str = Field(min_length=1)  # the server's name for it; with no `url`, a local folder or hub model
    url: str | None = None  # there is no default: interviews go only where the user says
    examples: int | None = Field(None, ge=0)  # at most; None is every training interview
    answer_tokens: int = Field(1024, ge=8)
    attempts: int = Field(3, ge=1, le=10)  # at a well-formed answer
    retries: int = Field(6, ge=0, le=20)  # of a request, after a rate limit or a server fault
    timeout: float = Field(600, gt=0)  # seconds

    @field_validator("url")
    @classmethod
    def _is_plain_address(cls, url: str | None) -> str | None:
        parts = urlsplit(url or "")
        if url is not None and (parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0):
            raise ValueError("give a whole address, such as http://127.0.0.1:8080/v1")
        if parts.username or parts.password or parts.query:
            raise ValueError(f"the address is stored with the results, so give a key in {KEY_VARIABLE} instead")
        return url
