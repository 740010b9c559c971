//! Keeps the systems of a material from running until the game makes one. Each `MaterialPlugin` adds
//! ten that run in every frame, mostly one after another, and most games use neither of ours.

use std::{
    any::TypeId,
    hash::Hash,
    marker::PhantomData,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use bevy::{
    app::Plugins,
    ecs::schedule::{ConditionWithAccess, ScheduleLabel, SystemKey},
    pbr::check_entities_needing_specialization,
    platform::collections::HashSet,
    prelude::*,
    render::{Render, RenderApp},
};

pub(crate) fn add_material_on_demand<M: Material<Data: Eq + Hash + Clone>>(app: &mut App) {
    // This one reports the removal of any mesh, and a report that came late would hide its successor.
    let exempt = check_entities_needing_specialization::<M>.system_type_id();
    add_on_demand::<M, _>(app, MaterialPlugin::<M>::default(), exempt);
}

/// Adds a plugin whose systems, but for one, have no work until there is an asset of type `A`.
fn add_on_demand<A: Asset, M>(app: &mut App, plugin: impl Plugins<M>, exempt: TypeId) {
    // Bevy's systems are private, so they are known only as those that appear between two plugins.
    let gate = Arc::new(Gate::default());
    app.add_plugins((Before(gate.clone()), plugin, After::<A> { gate, exempt, asset: PhantomData }));
}

#[derive(Default)]
struct Gate {
    /// For each of the [`gated_schedules`].
    earlier_systems: Mutex<[HashSet<SystemKey>; 3]>,
    /// Stays open, so that the systems can clear up after the last asset.
    is_open: AtomicBool,
}

/// Calls `visit` with the place in this list of each schedule that the app has.
fn gated_schedules(app: &mut App, mut visit: impl FnMut(usize, &mut Schedule)) {
    if let Some(schedule) = app.get_schedule_mut(PostUpdate) {
        visit(0, schedule);
    }
    for (place, label) in [(1, ExtractSchedule.intern()), (2, Render.intern())] {
        if let Some(schedule) = app.get_sub_app_mut(RenderApp).and_then(|app| app.get_schedule_mut(label)) {
            visit(place, schedule);
        }
    }
}

fn systems_of(schedule: &Schedule) -> HashSet<SystemKey> {
    schedule.graph().systems.iter().map(|(key, ..)| key).collect()
}

struct Before(Arc<Gate>);

impl Plugin for Before {
    fn build(&self, app: &mut App) {
        let mut earlier = self.0.earlier_systems.lock().expect("only set-up locks this");
        gated_schedules(app, |place, schedule| earlier[place] = systems_of(schedule));
    }

    fn finish(&self, app: &mut App) {
        self.build(app);
    }

    fn is_unique(&self) -> bool {
        false
    }
}

struct After<A> {
    gate: Arc<Gate>,
    exempt: TypeId,
    asset: PhantomData<fn() -> A>,
}

impl<A: Asset> After<A> {
    /// The main world opens the gate, and the render world follows.
    fn condition(&self, in_main_world: bool) -> ConditionWithAccess {
        let gate = self.gate.clone();
        ConditionWithAccess::new(if in_main_world {
            Box::new(IntoSystem::into_system(move |assets: Res<Assets<A>>| {
                let any = !assets.is_empty();
                gate.is_open.fetch_or(any, Relaxed) || any
            }))
        } else {
            Box::new(IntoSystem::into_system(move || gate.is_open.load(Relaxed)))
        })
    }
}

impl<A: Asset> Plugin for After<A> {
    fn build(&self, app: &mut App) {
        let earlier = self.gate.earlier_systems.lock().expect("only set-up locks this");
        gated_schedules(app, |place, schedule| {
            for &key in systems_of(schedule).difference(&earlier[place]) {
                let systems = &mut schedule.graph_mut().systems;
                // A system with a condition already waits for work of its own.
                if !systems.has_conditions(key)
                    && systems[key].system_type() != self.exempt
                    && let Some(conditions) = systems.get_conditions_mut(key)
                {
                    conditions.push(self.condition(place == 0));
                }
            }
        });
    }

    fn finish(&self, app: &mut App) {
        self.build(app);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Asset, TypePath)]
    struct Paint;

    /// Of the systems added before the plugin, by its `build`, by its `finish` and after it, and the exempt one.
    #[derive(Resource, Default)]
    struct Runs([u32; 5]);

    fn count<const WHICH: usize>(mut runs: ResMut<Runs>) {
        runs.0[WHICH] += 1;
    }

    struct PaintPlugin;

    impl Plugin for PaintPlugin {
        fn build(&self, app: &mut App) {
            app.init_resource::<Assets<Paint>>().add_systems(PostUpdate, (count::<1>, count::<4>));
        }

        fn finish(&self, app: &mut App) {
            app.add_systems(PostUpdate, count::<2>);
        }
    }

    #[test]
    fn only_the_plugins_systems_wait_and_only_for_the_first_asset() {
        let mut app = App::new();
        app.init_resource::<Runs>().add_systems(PostUpdate, count::<0>);
        add_on_demand::<Paint, _>(&mut app, PaintPlugin, count::<4>.system_type_id());
        app.add_systems(PostUpdate, count::<3>).finish();
        let runs_after_a_frame = |app: &mut App| {
            app.update();
            app.world().resource::<Runs>().0
        };
        assert_eq!(runs_after_a_frame(&mut app), [1, 0, 0, 1, 1]);

        let paint = app.world_mut().resource_mut::<Assets<Paint>>().add(Paint);
        assert_eq!(runs_after_a_frame(&mut app), [2, 1, 1, 2, 2]);

        app.world_mut().resource_mut::<Assets<Paint>>().remove(&paint);
        assert_eq!(runs_after_a_frame(&mut app), [3, 2, 2, 3, 3]);
    }
}
