//! A plugin in Rust, with no crate: it fills the tables of docs/abi.md itself.
//!
//!     rustc --edition 2021 --crate-type cdylib -O shout.rs -o plugins/shout.so

use std::ffi::{c_char, c_void, CStr};
use std::mem::size_of;
use std::ptr::{copy_nonoverlapping, null};

// Each struct may stop early, since the host takes the rest as zero.

#[repr(C)]
struct Services {
    size: u32,
    allocate: unsafe extern "C" fn(*mut Call, usize) -> *mut u8,
    fail: unsafe extern "C" fn(*mut Call, *const c_char),
}

#[repr(C)]
struct Call {
    services: *const Services,
}

#[repr(C)]
struct Type {
    size: u32,
    kind: u32,
    width: u32,
    count: u32,
    name: *const c_char,
}

#[repr(C)]
struct Param {
    size: u32,
    of: *const Type,
    name: *const c_char,
    description: *const c_char,
}

#[repr(C)]
struct Tool {
    size: u32,
    param_count: u32,
    symbol: *const c_char,
    function: *const c_void,
    description: *const c_char,
    result: *const Type,
    params: *const Param,
}

#[repr(C)]
pub struct Plugin {
    size: u32,
    abi_version: u32,
    name: *const c_char,
    version: *const c_char,
    tools: *const *const Tool,
}

// Nothing ever writes to the tables.
unsafe impl Sync for Plugin {}

const fn scalar(kind: u32, width: usize, name: &'static [u8]) -> Type {
    Type { size: size_of::<Type>() as u32, kind, width: width as u32, count: 0, name: name.as_ptr().cast() }
}

const fn param(of: &'static Type, name: &'static [u8], description: &'static [u8]) -> Param {
    Param { size: size_of::<Param>() as u32, of, name: name.as_ptr().cast(), description: description.as_ptr().cast() }
}

const CALL: Type = scalar(1, size_of::<usize>(), b"th_call *\0");
const BYTE: Type = scalar(4, 1, b"u8\0");
const STRING: Type = scalar(6, size_of::<usize>(), b"th_string\0");

unsafe extern "C" fn shout(call: *mut Call, text: *const c_char, marks: u8) -> *const c_char {
    let services = &*(*call).services;
    let text = CStr::from_ptr(text).to_string_lossy();
    if text.is_empty() {
        (services.fail)(call, b"text is empty\0".as_ptr().cast());
        return null();
    }
    let loud = text.to_uppercase() + &"!".repeat(marks.into());
    // The host's memory is zeroed, and lives until the result has been copied.
    let result = (services.allocate)(call, loud.len() + 1);
    if !result.is_null() {
        copy_nonoverlapping(loud.as_ptr(), result, loud.len());
    }
    result.cast()
}

const PARAMS: &[Param] = &[
    param(&CALL, b"call\0", b"\0"),
    param(&STRING, b"text\0", b"What to shout\0"),
    param(&BYTE, b"marks\0", b"How many exclamation marks\0"),
];

const SHOUT: &Tool = &Tool {
    size: size_of::<Tool>() as u32,
    param_count: PARAMS.len() as u32,
    symbol: b"shout\0".as_ptr().cast(),
    function: shout as *const c_void,
    description: b"Put a text in capitals.\0".as_ptr().cast(),
    result: &STRING,
    params: PARAMS.as_ptr(),
};

const TOOLS: &[*const Tool] = &[SHOUT, null()];

#[no_mangle]
#[allow(non_upper_case_globals)]
pub static toolhost_plugin: Plugin = Plugin {
    size: size_of::<Plugin>() as u32,
    abi_version: 1,
    name: b"shout\0".as_ptr().cast(),
    version: b"1.0.0\0".as_ptr().cast(),
    tools: TOOLS.as_ptr(),
};
