// A rect light's lookup. Each part of the light is a lamp, and counts by the light that it gives.
// Not public: use `bevy_gnomon::rect`.

import package::{
    faces::{Emitter, lamp_of, visibility, weakened, weight_of_patch},
    records::{PART_SLOTS, read_part},
    storage::{first_slot_of_rect, rect_light},
    surface::{Receiver, radius_of, toward_light},
};

// Whether a point is in front of the light, and within its range. No other needs a lookup.
fn reaches(light: u32, position: vec3<f32>) -> bool {
    let rect = rect_light(light);
    let offset = position - rect.position;
    // Bevy's lighting turns the ceiling that the light lies in black, wherever rounding puts it in front.
    let is_in_front = dot(offset, cross(rect.up, rect.right)) > 1e-3 * min(rect.width, rect.height);
    return dot(offset, offset) < rect.range * rect.range && is_in_front;
}

// `beyond` is the answer for a point that the light does not reach.
fn rect_lookup(light: u32, receiver: Receiver, shades_itself: bool, beyond: f32) -> vec3<f32> {
    var lit = vec3(0.0);
    var total = 0.0;
    @if(GNOMON_RECTS) {
        var slot = first_slot_of_rect(light);
        if slot != 0u && !reaches(light, receiver.position) {
            return vec3(beyond);
        }
        var phase = 0.3;
        while slot != 0u {
            let part = read_part(slot);
            let lamp = lamp_of(slot + PART_SLOTS);
            let emitter = Emitter(part.half_right, part.half_up, true, phase);
            phase = fract(phase + 0.38);
            let offset = receiver.position - part.middle;
            let to_part = -normalize(offset);
            // A curve is lit by the edge of a part for some way after it has turned from the middle.
            var surface = receiver;
            if radius_of(receiver) > 0.0 {
                surface.normal = normalize(normalize(receiver.normal) + to_part * length(part.half_right + part.half_up) / length(offset));
            }
            let facing = toward_light(surface, to_part, lamp.filter_width > 3u, shades_itself);
            let seen = visibility(slot + PART_SLOTS, lamp, emitter, facing, part.middle);
            let weight = weight_of_patch(emitter, offset, receiver.normal);
            lit += weight * weakened(lamp, seen);
            total += weight;
            slot = select(slot + part.slots_to_next, 0u, part.slots_to_next == 0u);
        }
    }
    return select(vec3(1.0), lit / total, total > 0.0);
}
