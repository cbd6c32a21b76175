//! Uses the structs that `build.rs` generates. A shader that changes its blocks stops this from compiling.

mod fragment {
    include!(concat!(env!("OUT_DIR"), "/blur.frag.rs"));
}

mod vertex {
    include!(concat!(env!("OUT_DIR"), "/fullscreen.vert.rs"));
}

fn main() {
    let blur = fragment::Blur { step: [1.0 / 1920.0, 0.0], level: 0.0 };
    let view = vertex::View { scale: [1.0, 1.0], origin: [0.0, 0.0] };
    println!("{} bytes of push constants, {} of uniforms", size_of_val(&blur), size_of_val(&view));
}
