//! A control for every setting of a sun, and those that lamps share. Each tooltip says what too little and too much look like.

use bevy::prelude::*;
use bevy_egui::egui::{DragValue, Ui};

use super::widgets::{Tip, angle, choice, log_slider, optional, slider, variants};
use crate::settings::{
    CascadeSelection, FixedBox, MAX_ANGULAR_DIAMETER, MAX_CASCADES, MAX_FILTER_WIDTH, ShadowFilter,
    ShadowFit, Splits, SunShadows,
};

/// The few that most questions need.
pub(super) fn common(ui: &mut Ui, settings: &mut SunShadows, sun: &mut Transform) {
    if let ShadowFit::FixedBox(fixed) = &mut settings.fit {
        ui.add(slider(&mut fixed.distance, 0.0..=120.0, "distance")).tip(
            "How far the light camera stands from its target.\nToo little: what is behind its near plane is \
             never shadowed.\nToo much: the ground falls past the far plane, and shadows vanish.",
        );
        ui.add(log_slider(&mut fixed.ortho_size, 1.0..=500.0, "ortho size")).tip(
            "The width of the light camera's view.\nToo little: shadows are cut off at the box.\nToo much: \
             texels grow, and edges turn blocky.",
        );
        epsilon(ui, settings);
    }
    map_size(ui, &mut settings.map_size, &[256, 512, 1024, 2048, 3072, 4096]);
    sun_angles(ui, sun);
}

pub(super) fn map_size(ui: &mut Ui, size: &mut Option<u32>, sizes: &[u32]) {
    let name = |size: Option<u32>| size.map_or("automatic".into(), |size| size.to_string());
    let sizes = std::iter::once(None).chain(sizes.iter().copied().map(Some));
    let tip = "Texels along the side of each map.\nToo few: blocky, blurred edges.\nToo many: memory, and slower redraws.";
    if let Some(chosen) = choice(ui, ("map size", tip), &name(*size), sizes.map(|size| (name(size), size))) {
        *size = chosen;
    }
}

fn epsilon(ui: &mut Ui, settings: &mut SunShadows) {
    if let Some(epsilon) = &mut settings.epsilon {
        ui.add(log_slider(epsilon, 0.0..=0.1, "epsilon").smallest_positive(1e-5)).tip(
            "Slack in the depth test; 0.001 is 10 cm.\nToo little: surfaces shadow themselves in stripes (acne).\n\
             Too much: shadows come loose from their casters.",
        );
    }
}

fn sun_angles(ui: &mut Ui, sun: &mut Transform) {
    let (mut azimuth, pitch, _) = sun.rotation.to_euler(EulerRot::YXZ);
    let mut elevation = -pitch;
    let compass = "Where the sun stands on the compass.\nBehind the camera, shadows hide behind their casters; \
                   ahead, they run towards you.";
    let height = "The sun's height in the sky.\nToo low: long shadows, with texels stretched along them.\nToo \
                  high: shadows hide under their casters.";
    // Exactly overhead there would be no azimuth to read back.
    if angle(ui, &mut azimuth, -180.0..=180.0, "azimuth", compass)
        | angle(ui, &mut elevation, 0.0..=89.9, "elevation", height)
    {
        sun.rotation = Quat::from_euler(EulerRot::YXZ, azimuth, -elevation, 0.0);
    }
}

pub(super) fn fit(ui: &mut Ui, settings: &mut SunShadows) {
    let fits = [ShadowFit::Visible, ShadowFit::Scene, ShadowFit::Frustum, ShadowFit::FixedBox(default())];
    let tip = "What the maps are placed around.\nTighter (Visible): sharpest, but rescales as the view changes.\n\
               Looser (Frustum, FixedBox): steady, but blurred.";
    variants(ui, ("fit", tip), &mut settings.fit, fits);
    if let ShadowFit::FixedBox(fixed) = &mut settings.fit {
        return fixed_box(ui, fixed);
    }
    ui.add(slider(&mut settings.cascades, 1..=MAX_CASCADES, "cascades"))
        .tip("Maps for each camera. Glass, fog and cuts may add more, up to 8, while they need them.\nToo few: near shadows are blurred.\nToo many: memory and passes, for little gain.");
    splits(ui, settings);
    let tip = "Which cascade shades a point.\nMap: the finest that holds it, which is sharper.\nInterval: by \
               depth alone, with straight borders.";
    variants(
        ui,
        ("selection", tip),
        &mut settings.selection,
        [CascadeSelection::Map, CascadeSelection::Interval],
    );
    ui.add(slider(&mut settings.blend, 0.0..=0.5, "blend")).tip(
        "The band where a cascade fades into the next.\nToo little: a seam.\nToo much: texels are wasted, and \
         more pixels read two maps.",
    );
    let tip = "Off: shadows reach as far as the camera sees.\nOn: they fade out, and the rest get sharper.";
    if let Some(distance) = optional(ui, ("limit the distance", tip), &mut settings.max_distance, 100.0) {
        ui.add(log_slider(distance, 0.1..=10_000.0, "max distance"))
            .tip("Too little: shadows end in plain view.\nToo much: far casters cost time and texels.");
    }
}

fn fixed_box(ui: &mut Ui, fixed: &mut FixedBox) {
    ui.horizontal(|ui| {
        for coordinate in fixed.target.as_mut() {
            ui.add(DragValue::new(coordinate).speed(0.1)).tip(
                "What the light camera looks at.\nToo far to either side: shadows fall outside the box.",
            );
        }
        ui.label("target");
    });
    ui.add(log_slider(&mut fixed.near, 0.01..=100.0, "near"))
        .tip("Where the box starts.\nToo little: epsilon spans more.\nToo much: high things get no shadow.");
    ui.add(log_slider(&mut fixed.far, 1.0..=1000.0, "far"))
        .tip("Where the box ends.\nToo little: the ground gets no shadow.\nToo much: epsilon spans more.");
}

fn splits(ui: &mut Ui, settings: &mut SunShadows) {
    let schemes = [
        Splits::Adaptive,
        Splits::Practical(0.8),
        Splits::Uniform,
        Splits::Logarithmic,
        Splits::Manual(vec![]),
    ];
    let tip = "How depth is shared among the cascades.\nToo even (Uniform): near shadows are blurred.\nToo \
               steep (Logarithmic): far ones are.";
    variants(ui, ("splits", tip), &mut settings.splits, schemes);
    match &mut settings.splits {
        Splits::Practical(lambda) => {
            ui.add(slider(lambda, 0.0..=1.0, "lambda")).tip(tip);
        }
        Splits::Manual(depths) => {
            let count = settings.cascades.clamp(1, MAX_CASCADES) as usize - 1;
            depths.truncate(count);
            while depths.len() < count {
                depths.push(depths.last().map_or(5.0, |last| last * 3.0));
            }
            for index in 0..count {
                let dragged = ui
                    .add(log_slider(&mut depths[index], 0.1..=10_000.0, &format!("split {}", index + 1)))
                    .tip("Too near: the next cascade is stretched.\nToo far: this one is.");
                if dragged.changed() {
                    let low = index.checked_sub(1).map_or(0.0, |before| depths[before] * 1.01);
                    let high = depths.get(index + 1).map_or(f32::MAX, |after| after / 1.01);
                    depths[index] = depths[index].max(low).min(high);
                }
            }
        }
        _ => {}
    }
}

pub(super) fn filter(ui: &mut Ui, filter: &mut ShadowFilter) {
    let tip = "How edges are smoothed.\nToo little: steps.\nToo much: thin shadows fade, and each pixel costs more.";
    variants(ui, ("filter", tip), filter, [ShadowFilter::Hard, ShadowFilter::Bilinear, ShadowFilter::Pcf(3)]);
    if let ShadowFilter::Pcf(width) = filter {
        ui.add(slider(width, 3..=MAX_FILTER_WIDTH, "width")).tip(tip);
    }
}

pub(super) fn strength(ui: &mut Ui, strength: &mut f32) {
    ui.add(slider(strength, 0.0..=1.0, "strength"))
        .tip("Too little: things seem to float.\nToo much, with no ambient light: shadows are pitch black.");
}

pub(super) fn two_sided(ui: &mut Ui, two_sided: &mut bool) {
    ui.checkbox(two_sided, "two-sided").tip(
        "Off: light passes through the back of a one-sided wall or ground.\nOn: every triangle casts, for more \
         to draw.",
    );
}

pub(super) fn keep(ui: &mut Ui, cache: &mut bool) {
    ui.checkbox(cache, "cache")
        .tip("Off: every caster is drawn in every frame.\nOn: only what changed, for some more memory.");
}

pub(super) fn tint(ui: &mut Ui, tint: &mut Color) {
    ui.horizontal(|ui| {
        let mut linear = tint.to_linear().to_f32_array_no_alpha();
        let tip = "The colour that shadows let through.\nBlack: plain shadows.\nToo bright: they vanish.";
        if ui.color_edit_button_rgb(&mut linear).tip(tip).changed() {
            *tint = LinearRgba::from_f32_array_no_alpha(linear).into();
        }
        ui.label("tint");
    });
}

pub(super) fn partial(ui: &mut Ui, partial: &mut bool) {
    ui.checkbox(partial, "partial shadows")
        .tip("Off: glass casts a solid shadow.\nOn: it passes the light that its material says.");
}

pub(super) fn look(ui: &mut Ui, settings: &mut SunShadows) {
    filter(ui, &mut settings.filter);
    let tip = "The sun's width in the sky; Earth's is 0.53°.\nToo little: every shadow is razor sharp.\nToo much: \
               shadows wash out, and cost more.";
    angle(
        ui,
        &mut settings.angular_diameter,
        0.0..=MAX_ANGULAR_DIAMETER.to_degrees().floor(),
        "softness",
        tip,
    );
    strength(ui, &mut settings.strength);
    tint(ui, &mut settings.tint);
    two_sided(ui, &mut settings.two_sided);
    partial(ui, &mut settings.partial);
    let tip = "Off: each tap is tested against the surface's plane, with nothing to tune.\nOn: the classic \
               constant slack, with its acne and its gaps.";
    optional(ui, ("constant bias", tip), &mut settings.epsilon, 0.001);
    if settings.fixed_box().is_none() {
        epsilon(ui, settings);
    }
}

pub(super) fn cache(ui: &mut Ui, settings: &mut SunShadows) {
    keep(ui, &mut settings.cache);
    let tip = "Shadows wait until the sun has turned this far, and then all move at once.\nAt 0, the cascades \
               take turns to follow it, within about a pixel.\nToo much: shadows visibly jump.";
    angle(ui, &mut settings.angle_step, 0.0..=2.0, "sun step", tip);
}
