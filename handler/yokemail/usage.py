"""What one turn has used so far. It outlives a turn that fails, which is paid for too."""

from dataclasses import dataclass, field


@dataclass
class Usage:
    allowance: int  # tokens left in the day's budget
    calls: int = 0
    answered: bool = False  # some providers report no tokens
    input_tokens: int = 0
    output_tokens: int = 0
    tools: list[str] = field(default_factory=list)

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens
