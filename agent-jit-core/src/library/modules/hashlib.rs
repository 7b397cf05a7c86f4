//! `hashlib`

use data_encoding::HEXLOWER;
use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};

use crate::library::{ClassEntry, Module};
use crate::value::{Arguments, Builtin, Class, Fallible, Fault, Heap, Native, Value};

pub(super) static HASH: Class = Class::new("HASH");

const DATA: &[&str] = &["data?", "*", "usedforsecurity?"];

pub(super) static MODULE: Module = Module {
    functions: &[
        Builtin::native("md5", DATA, |heap, arguments| new(heap, "md5", arguments.given(0))),
        Builtin::native("sha1", DATA, |heap, arguments| new(heap, "sha1", arguments.given(0))),
        Builtin::native("sha224", DATA, |heap, arguments| new(heap, "sha224", arguments.given(0))),
        Builtin::native("sha256", DATA, |heap, arguments| new(heap, "sha256", arguments.given(0))),
        Builtin::native("sha384", DATA, |heap, arguments| new(heap, "sha384", arguments.given(0))),
        Builtin::native("sha512", DATA, |heap, arguments| new(heap, "sha512", arguments.given(0))),
        Builtin::native("new", &["name", "data?"], |heap, arguments| {
            let name = heap.text(arguments.get(0))?;
            new(heap, &name, arguments.given(1))
        }),
    ],
    classes: &[ClassEntry {
        name: "",
        methods: &[
            Builtin::native("update", &["self", "data"], |heap, arguments| {
                update(heap, arguments.get(0), arguments.get(1)).map(|()| Value::None)
            })
            .changes_first(),
            Builtin::native("digest", &["self"], |heap, arguments| {
                let digest = receiver(heap, arguments)?.digest();
                heap.new_bytes(&digest)
            }),
            Builtin::native("hexdigest", &["self"], |heap, arguments| {
                let digest = receiver(heap, arguments)?.digest();
                heap.new_string(HEXLOWER.encode(&digest))
            }),
            Builtin::native("copy", &["self"], |heap, arguments| {
                heap.new_native(receiver(heap, arguments)?)
            }),
        ],
        ..ClassEntry::of(&HASH)
    }],
    ..Module::named("hashlib")
};

#[derive(Debug, Clone)]
enum Hash {
    Md5(Md5),
    Sha1(Sha1),
    Sha224(Sha224),
    Sha256(Sha256),
    Sha384(Sha384),
    Sha512(Sha512),
}

impl Hash {
    fn digest(self) -> Vec<u8> {
        match self {
            Self::Md5(state) => state.finalize().to_vec(),
            Self::Sha1(state) => state.finalize().to_vec(),
            Self::Sha224(state) => state.finalize().to_vec(),
            Self::Sha256(state) => state.finalize().to_vec(),
            Self::Sha384(state) => state.finalize().to_vec(),
            Self::Sha512(state) => state.finalize().to_vec(),
        }
    }
}

impl Native for Hash {
    fn class(&self) -> &'static Class {
        &HASH
    }

    fn repr(&self, _heap: &mut Heap) -> Fallible<String> {
        Err(Fault::unsupported("a hash cannot be shown; write h.hexdigest()"))
    }
}

fn receiver(heap: &Heap, arguments: Arguments<'_>) -> Fallible<Hash> {
    const STEPS_PER_DIGEST: usize = 16;
    heap.step(STEPS_PER_DIGEST)?;
    let hash = heap.native::<Hash>(arguments.get(0))?.cloned();
    hash.ok_or_else(|| heap.mismatch(arguments.get(0), "a hash"))
}

fn new(heap: &mut Heap, name: &str, data: Option<Value>) -> Fallible<Value> {
    let hash = heap.new_native(match name.to_ascii_lowercase().as_str() {
        "md5" => Hash::Md5(Md5::new()),
        "sha1" => Hash::Sha1(Sha1::new()),
        "sha224" => Hash::Sha224(Sha224::new()),
        "sha256" => Hash::Sha256(Sha256::new()),
        "sha384" => Hash::Sha384(Sha384::new()),
        "sha512" => Hash::Sha512(Sha512::new()),
        _ => return Err(Fault::unsupported("hashlib has md5, sha1 and sha224 to sha512")),
    })?;
    if let Some(data) = data {
        update(heap, hash, data)?;
    }
    Ok(hash)
}

fn update(heap: &mut Heap, hash: Value, data: Value) -> Fallible<()> {
    let data = heap.bytes(data)?;
    heap.step(data.len() / 4)?;
    match heap.native_mut(hash)? {
        Hash::Md5(state) => state.update(data),
        Hash::Sha1(state) => state.update(data),
        Hash::Sha224(state) => state.update(data),
        Hash::Sha256(state) => state.update(data),
        Hash::Sha384(state) => state.update(data),
        Hash::Sha512(state) => state.update(data),
    }
    Ok(())
}
