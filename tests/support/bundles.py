"""Minified JavaScript of any size, with a koffi binding in it."""

BINDING = (
    'const koffi=require("koffi"),GetApi=koffi.proto("void *GetApi(uint32_t version)"),'
    'Drop=koffi.proto("void Drop(void *env)"),'
    'ortBase=koffi.load("ort.so").func("void *OrtGetApiBase()")(),'
    'ortApi=koffi.call(koffi.decode(ortBase,"void *"),GetApi,17),'
    'entryAt=e=>koffi.decode(ortApi,e*koffi.sizeof("void *"),"void *");'
    "exports.releaseEnv=e=>koffi.call(entryAt(92),Drop,e);"
)
_PACKAGES = 5
_FUNCTION = (
    "function f%d(e,t,n){for(var r=[],i=0;i<e.length;i++){var o=e[i];"
    'if(/^[{"]/.test(o)||"}"===o)continue;r.push({x:o.x*t+n,y:`${o.y}}`,z:e=>e/2+i/3})}'
    "return r.map(function(e){return[e.x,e.y]})}"
)


def bundle(size, binding=BINDING):
    """Packages of about `size` bytes in all, each in a function that is called at once."""
    count = size // _PACKAGES // len(_FUNCTION)
    package = "!function(e){" + "".join(_FUNCTION % number for number in range(count)) + "}(this);"
    return package * _PACKAGES + binding
