#![no_main]

libfuzzer_sys::fuzz_target!(
    init: rollwright::fuzz::write_samples(concat!(env!("CARGO_MANIFEST_DIR"), "/corpus").as_ref()),
    |input: &[u8]| rollwright::fuzz::read(input)
);
