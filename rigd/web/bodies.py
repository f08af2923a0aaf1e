"""What the page's scripts send."""

from typing import Self

from flask import abort, request
from pydantic import BaseModel, ConfigDict


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    @classmethod
    def of_request(cls) -> Self:
        """Only JSON, which no form on another site can send."""
        if not request.is_json:
            abort(415, "send JSON, with Content-Type: application/json")
        return cls.model_validate_json(request.get_data())
