//! Keeps the driver in memory when the loader closes it, which happens after each instance. Otherwise the driver would
//! forget what it has reported.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux" || system.ends_with("bsd")) {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    }
}
