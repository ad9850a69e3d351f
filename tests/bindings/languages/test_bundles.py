"""Large JavaScript, whose functions are parsed only when they are followed."""

import pytest

from ortgate.bindings.languages import lowered, typescript
from ortgate.bindings.languages.typescript import bundles
from tests.bindings.languages.styles import STYLES
from tests.support.bundles import BINDING, bundle

JAVASCRIPT = {name: style for name, style in STYLES.items() if name.startswith("typescript")}
# The grammar takes this comparison for the start of type arguments.
MISREAD = "function ease(t){return(t*=2)<1?.5*t*t:-.5*(--t*(t-2)-1)}"
OPENING = BINDING.partition("exports")[0]
PLACES = {
    "at the top": BINDING,
    "called at once": f"(function(){{{BINDING}}})();",
    "called with a receiver": f"(function(){{{BINDING}}}).call(this);",
    "given to a wrapper": f"var main=wrap((exports,module)=>{{{BINDING}}});",
    "in a function": f"function load(){{{BINDING}}}",
    "beside a syntax error": f"!function(){{{MISREAD}{BINDING}}}();",
    "used by a package": OPENING
    + "!function(){globalThis.releaseEnv=koffi.decode(entryAt(92),Drop)}();",
    "named by a comment": OPENING + "!function(){\nkeep(entryAt(92)); // ReleaseEnv\n}();",
    "a package gets the helper": OPENING + "exports.releaseEnv=function(e){return e(92)}(entryAt);",
    "a package gets the table": OPENING
    + 'exports.releaseEnv=function(e,t){return t.decode(e,8*92,"void *")}(ortApi,koffi);',
    "a package gives the slot": OPENING
    + "var found=function(){return{a:92}}();exports.releaseEnv=entryAt(found.a);",
    "a package sets the slot": OPENING
    + "var found;!function(){found=92}();exports.releaseEnv=()=>entryAt(found);",
    "a package fills in the slot": OPENING
    + "var found={};!function(e){e.last=92}(found);exports.releaseEnv=()=>entryAt(found.last);",
    "a package gives a helper": OPENING
    + "var pass=function(){return e=>e+2}();exports.releaseEnv=entryAt(pass(92)-2);",
}


@pytest.fixture
def as_bundles(monkeypatch):
    def start():
        monkeypatch.setattr(typescript, "MIN_BUNDLE_BYTES", 0)
        monkeypatch.setattr(bundles, "_MIN_BODY_BYTES", 16)

    return start


@pytest.mark.parametrize("place", PLACES)
def test_a_binding_in_a_bundle_gives_the_report_of_a_small_file(
    ortgate, tmp_path, as_bundles, place
):
    (tmp_path / "main.js").write_text(bundle(3000, "\n" + PLACES[place].replace("92", "93")))
    whole = ortgate("verify", "--verbose", "--format", "json")
    assert {"OrtApi.ReleaseEnv", "OrtApi[93]"} & {subject for _, subject in whole.brief()}
    as_bundles()
    assert ortgate("verify", "--verbose", "--format", "json") == whole


@pytest.mark.parametrize("name", JAVASCRIPT)
def test_each_style_is_read_alike_as_a_bundle(verify, as_bundles, name):
    wrong = JAVASCRIPT[name].text("slot")
    whole = verify(wrong, "--verbose", name="ort.ts")
    as_bundles()
    assert verify(wrong, "--verbose", name="ort.ts") == whole


def test_the_tree_of_a_bundle_leaves_out_its_packages():
    text = bundle(bundles.MIN_BUNDLE_BYTES + 100_000).encode()
    assert lowered("typescript", "main.js", text).source.root.descendant_count < 1000
