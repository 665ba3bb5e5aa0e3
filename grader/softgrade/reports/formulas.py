"""Sets a formula in TeX as MathML, which a browser shows with no script and no font of ours."""

import html
import re
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element

# With these, a formula could hide some of its text, or grow without end.
_SHOWN_AS_TYPED = re.compile(r"(?<!\\)%|\\(def|let|\w*command|\w*environment|\w*phantom|\w*color)")
_ATTRIBUTES = {
    *("display", "mathvariant", "stretchy", "fence", "form", "accent", "linethickness"),
    *("columnalign", "displaystyle", "movablelimits", "linebreak"),
}


def formula(tex: str, is_a_block: bool) -> str:
    """Returns the formula as markup. One that cannot be set is shown as it was typed."""
    typed = f"<code>{html.escape(tex)}</code>"
    if _SHOWN_AS_TYPED.search(tex):
        return typed
    try:
        root = convert_to_element(tex, display="block" if is_a_block else "inline")
        for element in root.iter():
            # The library writes characters as references, and leaves the student's text as it is.
            element.text = html.unescape(element.text or "")
            spacing = {"width": "0.3em"} if element.tag == "mspace" else {}
            kept = {name: value for name, value in element.items() if name in _ATTRIBUTES}
            element.attrib = kept | spacing
        markup = tostring(root, "unicode", short_empty_elements=False)
    except Exception:  # It has a class of error for each way in which TeX can be wrong.
        return typed
    return f'<span class="formula" title="{html.escape(tex)}">{markup}</span>'
