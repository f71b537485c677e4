"""From a lab's link to what its page shows, with no notebook."""

import os
import re
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from relulab.errors import SettingsError
from relulab.kit.files import user_path
from relulab.kit.numbers import joined, shortened
from relulab.kit.state import COURSE_KEYS, HOST_KEYS
from relulab.labs import LABS

if TYPE_CHECKING:
    from relulab.text.results.run import Run


def from_link(link: str, run: "str | os.PathLike[str] | Run" = ".") -> Any:
    """The `bench.value` of the page that a link opens. A bad key or value raises RelulabError.

    `link` is a whole address, or its end: `sms/?seed=8` or `circles/?neurons=4`. One that names no lab, such as
    `?seed=8`, is the SMS lab's. `run` is the run that the SMS lab is opened on, or its folder.
    """
    if not isinstance(link, str):
        raise TypeError(f"Pass the link as a string, not a {type(link).__name__}.")
    is_only_keys = re.match(r"[\w-]+=", link.strip())
    try:
        parts = urlsplit(f"?{link.strip()}" if is_only_keys else link.strip())
    except ValueError as error:
        raise SettingsError(f"This is not a link: {error}.") from None
    folder = parts.path.removesuffix("index.html").strip("/").rpartition("/")[2]
    lab = next((lab for lab in LABS if folder.lower() in ("", lab.name)), None)
    if lab is None:
        labs = joined([f"{lab.name}/?" for lab in LABS], "or")
        raise SettingsError(f"There is no lab called “{shortened(folder, 30)}”. Begin the link with {labs}.")
    # A long address stands after the #. A single word there is a topic.
    anchor = parts.fragment if "=" in parts.fragment or not parts.fragment else f"topic={parts.fragment}"
    pairs = parse_qsl(f"{anchor}&{parts.query}", keep_blank_values=True)
    pairs = [(name, text) for name, text in pairs if not re.match(HOST_KEYS, name) and name not in COURSE_KEYS]
    address = urlencode(pairs, errors="replace")
    folders = (user_path(run), user_path(run)) if isinstance(run, str | os.PathLike) else (run, Path())
    return resolve_name(lab.answers)().opened_on(*folders).value_at(address, is_strict=True)
