"""Sending stored bytes, and telling a final refusal from an outage."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

import aiosmtplib
from simple_email_gw import EmailAccount

from yokemail.deadline import Deadline
from yokemail.errors import LoginRefused, Outage, describe
from yokemail.mail.connection import login_remedy

# Refusals of the account rather than of this mail: they pass, or a setting cures them.
_OF_THE_ACCOUNT = re.compile(
    r"quota|rate.?limit|(sending|daily|hourly|relay) limit|too many (messages|mails)|\b5\.4\.5\b"
    r"|authentication (is )?required|not authenticated",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Refusal:
    code: int
    text: str

    @property
    def final(self) -> bool:
        login = self.code in (530, 534, 535, 538)
        return self.code >= 500 and not login and not _OF_THE_ACCOUNT.search(self.text)

    def __str__(self) -> str:
        return " ".join(f"{self.code} {self.text}".split())[:300]


@asynccontextmanager
async def logged_in(account: EmailAccount, deadline: Deadline) -> AsyncIterator[aiosmtplib.SMTP]:
    smtp = aiosmtplib.SMTP(
        hostname=account.smtp_host,
        port=account.smtp_port,
        use_tls=not account.use_starttls,
        start_tls=account.use_starttls,
        local_hostname="yokemail.invalid",  # the default asks DNS for this machine's name
    )
    try:
        async with asyncio.timeout(deadline.within(120)):
            await smtp.connect()
            if account.oauth2_token:
                await smtp.ehlo()
                await smtp.auth_xoauth2(account.username, account.oauth2_token.get_secret_value())
            elif account.password:
                await smtp.login(account.username, account.password.get_secret_value())
            yield smtp
    except aiosmtplib.SMTPAuthenticationError as error:
        cause = f"{account.smtp_host} refused the login: {Refusal(error.code, error.message)}"
        raise LoginRefused("smtp", cause, login_remedy(account)) from None
    except (aiosmtplib.SMTPException, OSError) as error:
        cause = f"SMTP at {account.smtp_host}:{account.smtp_port} failed: {describe(error)}"
        remedy = "If this lasts, check EMAIL_SMTP_HOST, EMAIL_SMTP_PORT and YOKEMAIL_ADDRESS."
        raise Outage("smtp", cause, remedy) from None
    finally:
        transport: Any = smtp.transport
        if transport:
            if not transport.is_closing():
                transport.write(b"QUIT\r\n")  # nothing depends on its answer
            transport.abort()
        smtp.close()


async def send(
    account: EmailAccount, deadline: Deadline, sender: str, recipients: list[str], raw: bytes
) -> dict[str, Refusal]:
    """Send, and return the recipients for whom the server would not take it."""
    async with logged_in(account, deadline) as smtp:
        try:
            refused, _ = await smtp.sendmail(sender, recipients, raw)
        except aiosmtplib.SMTPRecipientsRefused as error:
            return {one.recipient: Refusal(one.code, one.message) for one in error.recipients}
        except (aiosmtplib.SMTPDataError, aiosmtplib.SMTPSenderRefused) as error:
            # At MAIL FROM only the size is this mail's own fault.
            if isinstance(error, aiosmtplib.SMTPSenderRefused) and error.code != 552:
                raise
            return dict.fromkeys(recipients, Refusal(error.code, error.message))
        except aiosmtplib.SMTPServerDisconnected as error:  # perhaps over this letter alone
            return dict.fromkeys(recipients, Refusal(421, f"SMTP hung up: {describe(error)}"))
        return {address: Refusal(said.code, said.message) for address, said in refused.items()}
