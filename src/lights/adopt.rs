//! Decides in each frame which lights are ours, and checks what they ask for.

use bevy::{
    ecs::{entity::EntityHashMap, entity_disabling::Disabled, query::QueryData},
    platform::collections::HashSet,
    prelude::*,
};

use super::{AdoptionRule, adoption_in_effect, candidates::Candidates, rect, source::Source};
use crate::{
    engine::{Capabilities, HasOtherShadowPasses, ReplacedShadows, ShaderPatch, ShadowedLights},
    settings::*,
};

/// A directional light whose shadows are ours in this frame. Later stages see only this.
#[derive(Component, Clone, Debug, PartialEq)]
pub(crate) struct ActiveSun {
    /// Valid, and within what the device can do.
    pub settings: SunShadows,
    pub to_sun: Dir3,
}

/// A point, spot or rect light whose shadows are ours in this frame, with its settings made valid.
#[derive(Component, Clone, Debug, PartialEq)]
pub(crate) struct ActiveLamp(pub LampShadows);

/// The bad values that have been reported and are still bad, by their owner and field.
#[derive(Resource, Default)]
pub(super) struct Warnings {
    reported: HashSet<(Option<Entity>, &'static str)>,
    still_bad: HashSet<(Option<Entity>, &'static str)>,
}

impl Warnings {
    fn report(&mut self, kind: &str, owner: Option<Entity>, problems: Vec<Problem>) {
        for Problem { field, message } in problems {
            if self.still_bad.insert((owner, field)) && !self.reported.contains(&(owner, field)) {
                warn!("{}{message}", owner.map(|owner| format!("{kind} {owner}: ")).unwrap_or_default());
            }
        }
    }
}

#[derive(QueryData)]
pub(super) struct Candidate {
    source: Source,
    active: (Option<&'static ActiveSun>, Option<&'static ActiveLamp>, Option<&'static ReplacedShadows>),
    local: &'static Transform,
    visibility: &'static InheritedVisibility,
    left_to_bevy: Has<InEffect<BevyShadows>>,
    is_disabled: Has<Disabled>,
}

impl CandidateItem<'_, '_> {
    /// A rect light has no switch, and counts as on.
    fn is_switched_on(&self) -> bool {
        self.source.shine().has_shadows != Some(false)
    }

    fn is_shadowed(&self) -> bool {
        self.visibility.get() && self.is_switched_on()
    }

    fn count_in(&self, shadowed: &mut ShadowedLights, is_ours: bool) {
        let (sun, point, spot, _) = self.source.kind;
        let is_bevys = self.is_shadowed() && !is_ours;
        shadowed.suns += u32::from(sun.is_some() && self.is_shadowed());
        shadowed.has_stock_maps |= is_bevys && (sun.is_some() || spot.is_some());
        shadowed.has_stock_cubes |= is_bevys && point.is_some();
    }

    fn is_ours(&self, rule: Adoption) -> bool {
        self.is_shadowed() && !self.left_to_bevy && self.source.is_taken(rule)
    }
}

pub(super) fn adopt_lights(
    mut commands: Commands,
    (capabilities, patch, rule, other_passes, quality): (
        Res<Capabilities>,
        Res<ShaderPatch>,
        Res<AdoptionRule>,
        Option<Res<HasOtherShadowPasses>>,
        Res<ShadowQuality>,
    ),
    (mut warnings, mut candidates, mut shadowed): (
        ResMut<Warnings>,
        ResMut<Candidates>,
        ResMut<ShadowedLights>,
    ),
    lights: Query<Candidate, Allow<Disabled>>,
    with_settings: Query<(), (Or<(With<SunShadows>, With<LampShadows>)>, Allow<Disabled>)>,
    cameras: Query<Option<&CameraShadows>, With<Camera3d>>,
    no_longer_lights: Query<
        Entity,
        (
            With<ReplacedShadows>,
            Without<DirectionalLight>,
            Without<PointLight>,
            Without<SpotLight>,
            Without<RectLight>,
        ),
    >,
) {
    let rule = adoption_in_effect(rule.0, other_passes);
    let may_matter = |light: CandidateItem| light.is_switched_on() || light.active.2.is_some();
    candidates.retain(|light| with_settings.contains(light) || lights.get(light).is_ok_and(may_matter));
    let listed = || candidates.iter().filter_map(|light| lights.get(light).ok());
    // A single layer has no room for a map of Bevy's beside ours.
    let takes_all = !capabilities.has_arrays && listed().any(|light| light.is_ours(rule));
    let any_camera_wants = cameras.iter().any(|settings| settings.is_none_or(|settings| settings.enabled));
    // While the shaders load, nobody draws our lights' shadows: Bevy's maps for many lamps could exhaust the GPU.
    let is_drawn =
        patch.is_installed() && *quality != ShadowQuality::Off && (any_camera_wants || cameras.is_empty());
    let (mut suns, mut released) = (0, Vec::from_iter(&no_longer_lights));
    *shadowed = default();
    for light in listed() {
        // Bevy goes on shining a disabled light as it last saw it.
        if light.is_disabled {
            light.count_in(&mut shadowed, light.active.2.is_some());
            continue;
        }
        let shares_our_layer = light.is_shadowed() && matches!(light.source.kind, (_, None, _, None));
        let mut is_ours = !patch.has_failed() && (light.is_ours(rule) || takes_all && shares_our_layer);
        let mut entity = commands.entity(light.source.entity);
        let mut replaced = ReplacedShadows { is_drawn, to_sun: None };
        let mut problems = Vec::new();
        if light.source.kind.0.is_some() && (is_ours || light.source.sun.is_some()) {
            let sun = activate_sun(&light, &capabilities, &mut problems);
            suns += usize::from(is_ours);
            if is_ours && suns > MAX_SUNS {
                let message =
                    format!("SunShadows is on more than the limit of {MAX_SUNS} suns; using Bevy's shadows");
                problems.push(Problem { field: "suns", message });
                is_ours = false;
            }
            replaced.to_sun = Some(sun.to_sun);
            if is_ours && light.active.0 != Some(&sun) {
                entity.try_insert(sun);
            }
        } else if light.source.kind.0.is_none() && (is_ours || light.source.lamp.is_some()) {
            let mut settings;
            (settings, problems) = light.source.lamp_settings();
            drop_softness(&mut settings.radius, &capabilities);
            if is_ours && light.active.1.is_none_or(|active| active.0 != settings) {
                entity.try_insert(ActiveLamp(settings));
            }
        }
        warnings.report("light", Some(light.source.entity), problems);
        light.count_in(&mut shadowed, is_ours);
        match (is_ours, light.active.2) {
            (true, current) if current != Some(&replaced) => _ = entity.try_insert(replaced),
            (false, Some(_)) => released.push(light.source.entity),
            _ => {}
        }
    }
    for entity in released {
        // Bevy extracts a light again only when it has changed, and we have edited its copy.
        commands.entity(entity).queue_silenced(|mut light: EntityWorldMut| {
            light.remove::<(ActiveSun, ActiveLamp, ReplacedShadows)>();
            light.get_mut::<DirectionalLight>().into_iter().for_each(|mut light| light.set_changed());
            light.get_mut::<PointLight>().into_iter().for_each(|mut light| light.set_changed());
            light.get_mut::<SpotLight>().into_iter().for_each(|mut light| light.set_changed());
        });
    }
}

fn drop_softness(softness: &mut f32, capabilities: &Capabilities) {
    if !capabilities.reads_depth && std::mem::take(softness) > 0.0 {
        warn_once!("soft shadows need to read depth, which this device cannot; using PCF");
    }
}

fn activate_sun(
    light: &CandidateItem,
    capabilities: &Capabilities,
    problems: &mut Vec<Problem>,
) -> ActiveSun {
    let (mut settings, found) = light.source.sun_settings(capabilities.max_map_size);
    *problems = found;
    drop_softness(&mut settings.angular_diameter, capabilities);
    if settings.fixed_box().is_some() {
        (settings.cascades, settings.splits) = (1, Splits::default());
    }
    let (local, global) = (light.local, light.source.pose);
    let to_sun = Dir3::new(global.affine().matrix3.z_axis.into()).unwrap_or_else(|_| {
        let instead = Dir3::new(local.rotation * Vec3::Z).unwrap_or(Dir3::Y);
        let message = format!(
            "the sun's Transform has no direction: its global scale is {} and its rotation {}; using light along {}",
            global.scale(),
            local.rotation,
            -*instead,
        );
        problems.push(Problem { field: "transform", message });
        instead
    });
    ActiveSun { settings, to_sun }
}

/// The cameras whose sky has shadows in this frame, with their settings made valid.
#[derive(Resource, Default)]
pub(crate) struct ActiveSkies(pub EntityHashMap<SkyShadows>);

pub(super) fn adopt_skies(
    (mut skies, mut shadowed, mut warnings): (ResMut<ActiveSkies>, ResMut<ShadowedLights>, ResMut<Warnings>),
    (capabilities, patch, quality): (Res<Capabilities>, Res<ShaderPatch>, Res<ShadowQuality>),
    cameras: Query<(Entity, &SkyShadows, Option<&CameraShadows>, Has<Camera3d>)>,
) {
    skies.0.clear();
    for (camera, settings, own, is_3d) in &cameras {
        let (settings, mut problems) = settings.validated();
        let message = "SkyShadows does nothing without a Camera3d";
        problems.extend((!is_3d).then(|| Problem { field: "camera", message: message.into() }));
        warnings.report("camera", Some(camera), problems);
        let is_wanted = is_3d && *quality != ShadowQuality::Off && own.is_none_or(|own| own.enabled);
        if !capabilities.surveys_depth {
            info_once!(
                "the sky's shadows need compute shaders, which this device lacks; it goes without them"
            );
        } else if is_wanted && patch.is_installed() {
            skies.0.insert(camera, settings);
        }
    }
    shadowed.has_sky = !skies.0.is_empty();
}

/// Reports on the settings that belong to no light, and ends the frame's reports.
pub(super) fn check_settings(
    mut warnings: ResMut<Warnings>,
    (budget, capabilities): (Res<LampBudget>, Res<Capabilities>),
    cameras: Query<(Entity, &CameraShadows)>,
    lamps: Query<(&ActiveLamp, Option<&RectLight>, &GlobalTransform)>,
) {
    for (camera, settings) in &cameras {
        warnings.report("camera", Some(camera), settings.validated().1);
    }
    let (mut problems, limit) = (budget.validated().1, capabilities.max_lamps);
    let parts = lamps.iter().map(|(lamp, light, pose)| {
        light.map_or(1, |light| rect::parts_of(light, pose, lamp.0.radius > 0.0).len())
    });
    if parts.sum::<usize>() > limit {
        let message = format!(
            "LampShadows is on more than the limit of {limit} lamps, of which a rect light is two to eight; the least important cast no shadows"
        );
        problems.push(Problem { field: "lamps", message });
    }
    warnings.report("", None, problems);
    warnings.reported = std::mem::take(&mut warnings.still_bad);
}
