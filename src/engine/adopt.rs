//! Takes lights over when they get [`SunShadows`], and gives them back.

use bevy::prelude::*;

use super::{Abilities, ShaderPatch};
use crate::settings::{MAX_SUNS, Problem, SunShadows};

/// Remembers how a light was before it got [`SunShadows`].
#[derive(Component)]
pub(crate) struct Adopted {
    had_shadow_maps: bool,
    /// Fields whose bad value has been reported, and is still bad.
    warned: Vec<&'static str>,
}

impl Adopted {
    fn warn_once(&mut self, light: Entity, problems: Vec<Problem>) {
        for Problem { field, message } in &problems {
            if !self.warned.contains(field) {
                warn!("light {light}: {message}");
            }
        }
        self.warned = problems.iter().map(|problem| problem.field).collect();
    }
}

/// A light whose shadows this crate draws in this frame. Later stages see only this.
#[derive(Component, Clone, Debug, PartialEq)]
pub(crate) struct ActiveSun {
    /// Valid, and within what the device can do.
    pub settings: SunShadows,
    pub to_sun: Dir3,
}

pub(crate) fn release_suns(
    mut commands: Commands,
    mut lights: Query<
        (Entity, &Adopted, Option<&mut DirectionalLight>),
        Or<(Without<SunShadows>, Without<DirectionalLight>)>,
    >,
) {
    for (entity, adopted, light) in &mut lights {
        if let Some(mut light) = light {
            light.shadow_maps_enabled &= adopted.had_shadow_maps;
        }
        commands.entity(entity).try_remove::<(Adopted, ActiveSun)>();
    }
}

pub(super) fn warn_of_missing_lights(strays: Query<Entity, (Added<SunShadows>, Without<DirectionalLight>)>) {
    for stray in &strays {
        warn!("{stray} has SunShadows but no DirectionalLight, so it does nothing");
    }
}

pub(crate) fn adopt_suns(
    mut commands: Commands,
    abilities: Res<Abilities>,
    patch: Res<ShaderPatch>,
    mut lights: Query<(
        Entity,
        &SunShadows,
        &mut DirectionalLight,
        (&Transform, &GlobalTransform, &InheritedVisibility),
        Option<&mut Adopted>,
    )>,
) {
    let mut active_suns = 0;
    let oldest_first = |a: &Entity, b: &Entity| a.index_u32().cmp(&b.index_u32());
    for (entity, settings, mut light, (local, global, visibility), adopted) in
        lights.iter_mut().sort_by::<Entity>(oldest_first)
    {
        let (settings, mut problems) = settings.validated(abilities.max_map_size);
        let to_sun = direction_to_sun(local, global, &mut problems);

        let had_shadow_maps = light.shadow_maps_enabled;
        if adopted.is_none() {
            light.shadow_maps_enabled = true;
        }
        let wanted = settings.enabled && light.shadow_maps_enabled && visibility.get();
        active_suns += usize::from(wanted);
        if wanted && active_suns > MAX_SUNS {
            problems.push(Problem {
                field: "suns",
                message: format!(
                    "SunShadows is on more than the limit of {MAX_SUNS} suns; using Bevy's shadows"
                ),
            });
        }

        let mut commands = commands.entity(entity);
        if wanted && active_suns <= MAX_SUNS && patch.is_installed() {
            let settings = abilities.restrict(settings);
            commands.try_insert(ActiveSun { settings, to_sun });
        } else {
            commands.try_remove::<ActiveSun>();
        }

        if let Some(mut adopted) = adopted {
            adopted.warn_once(entity, problems);
        } else {
            let warned = Vec::new();
            let mut adopted = Adopted { had_shadow_maps, warned };
            adopted.warn_once(entity, problems);
            commands.try_insert(adopted);
        }
    }
}

fn direction_to_sun(local: &Transform, global: &GlobalTransform, problems: &mut Vec<Problem>) -> Dir3 {
    let axis = Vec3::from(global.affine().matrix3.z_axis);
    Dir3::new(axis).unwrap_or_else(|_| {
        let instead = Dir3::new(local.rotation * Vec3::Z).unwrap_or(Dir3::Y);
        problems.push(Problem {
            field: "transform",
            message: format!(
                "the sun's Transform has no direction: its global scale is {} and its rotation \
                 {}; using light along {}",
                global.scale(),
                local.rotation,
                -*instead,
            ),
        });
        instead
    })
}
