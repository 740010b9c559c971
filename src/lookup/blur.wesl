// Averages a map's test over a disc whose radius a material chooses. Taps lie on a fixed spiral, so
// there is no noise to hide. Not public: use `bevy_gnomon::sun`.

import package::{filters::{Probe, SPIRAL, test_quad}, records::MapRecord};

// `radius` is in texels along x and y, and in depth. `sharp` is the answer of the filter that it widens.
fn blurred(probe: Probe, map: MapRecord, radius: vec3<f32>, filter_width: u32, sharp: f32) -> f32 {
    let widest = max(radius.x, radius.y);
    if widest <= max(f32(filter_width) * 0.4, 1.0) {
        return sharp;
    }
    let reach = max(radius.xy, vec2(f32(filter_width) * 0.33));
    let taps = select(select(64.0, 32.0, widest < 6.0), 12.0, widest < 2.5);
    let edge = map.half_size - 2.5;
    var direction = vec2(1.0, 0.0);
    var lit = 0.0;
    for (var i = 0.5; i < taps; i += 1.0) {
        let fraction = sqrt(i / taps);
        var lifted = probe;
        // Far from the receiver its plane is only a guess. Allow a bend of 45°.
        lifted.depth += fraction * radius.z;
        lit += test_quad(lifted, clamp(probe.position + direction * fraction * reach, map.middle - edge, map.middle + edge));
        direction = SPIRAL * direction;
    }
    return lit / taps;
}
