//! Switches a light's shadows on when our component arrives, and back when it goes.

use std::marker::PhantomData;

use bevy::{ecs::component::Mutable, prelude::*};

use super::AdoptionRule;
use crate::settings::{Adoption, BevyShadows, InEffect, LampShadows, SunShadows};

pub(crate) trait Light: Component<Mutability = Mutable> {
    fn has_shadows(&self) -> bool;
    fn shadow_maps_enabled(&mut self) -> &mut bool;
}

macro_rules! lights {
    ($($light:ty),*) => {$(
        impl Light for $light {
            fn has_shadows(&self) -> bool {
                self.shadow_maps_enabled
            }

            fn shadow_maps_enabled(&mut self) -> &mut bool {
                &mut self.shadow_maps_enabled
            }
        }
    )*};
}

lights!(DirectionalLight, PointLight, SpotLight);

/// Whether a light had shadows before it got our component.
#[derive(Component)]
pub(crate) struct HadShadows<L: Light>(bool, PhantomData<L>);

pub(crate) fn switch_all() -> impl System<In = (), Out = ()> {
    IntoSystem::into_system(
        switch_shadows::<DirectionalLight, SunShadows>
            .pipe(switch_shadows::<PointLight, LampShadows>)
            .pipe(switch_shadows::<SpotLight, LampShadows>),
    )
}

fn switch_shadows<L: Light, Settings: Component>(
    mut commands: Commands,
    rule: Res<AdoptionRule>,
    mut lights: ParamSet<(
        Query<(Entity, &mut L), (With<Settings>, Without<HadShadows<L>>)>,
        Query<(Entity, &HadShadows<L>, Option<&mut L>), Or<(Without<Settings>, Without<L>)>>,
        Query<&mut L, (Added<L>, Without<InEffect<BevyShadows>>)>,
    )>,
) {
    if rule.0 == Adoption::All {
        lights.p2().iter_mut().for_each(|mut light| *light.shadow_maps_enabled() = true);
    }
    for (entity, mut light) in &mut lights.p0() {
        let had_shadows = std::mem::replace(light.shadow_maps_enabled(), true);
        commands.entity(entity).try_insert(HadShadows::<L>(had_shadows, PhantomData));
    }
    for (entity, had, light) in &mut lights.p1() {
        if let Some(mut light) = light {
            *light.shadow_maps_enabled() &= had.0;
        }
        commands.entity(entity).try_remove::<HadShadows<L>>();
    }
}

pub(super) fn warn_of_missing_lights(
    not_suns: Query<Entity, (Added<SunShadows>, Without<DirectionalLight>)>,
    not_lamps: Query<
        Entity,
        (Added<LampShadows>, Without<PointLight>, Without<SpotLight>, Without<RectLight>),
    >,
) {
    for entity in &not_suns {
        warn!("{entity} has SunShadows but no DirectionalLight, so it does nothing");
    }
    for entity in &not_lamps {
        warn!("{entity} has LampShadows but no PointLight, SpotLight or RectLight, so it does nothing");
    }
}
