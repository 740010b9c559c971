//! What the panel remembers between frames.

use bevy::prelude::*;

use super::{atlas_view::AtlasView, map_view::MapView};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Tab {
    Sun,
    Lamps,
    Camera,
    Explain,
    Cost,
}

#[derive(Resource, Default)]
pub(super) struct PanelState {
    /// How many more frames the panel counts as shown. It is 1 in the frame that cleans up.
    shown: u8,
    /// `None` until there is a light to show, or the user chooses.
    pub tab: Option<Tab>,
    pub map: MapView,
    pub atlas: AtlasView,
    pub frozen: bool,
    /// `None` until the user chooses: then a fixed box is drawn, and cascades are not.
    pub boxes: Option<bool>,
    pub casters: bool,
}

pub(super) fn is_shown(state: Res<PanelState>) -> bool {
    state.is_shown()
}

pub(super) fn is_or_was_shown(state: Res<PanelState>) -> bool {
    state.shown > 0
}

pub(super) fn count_frame(mut state: ResMut<PanelState>) {
    state.shown = state.shown.saturating_sub(1);
}

impl PanelState {
    pub fn is_shown(&self) -> bool {
        self.shown > 1
    }

    /// Call it before drawing the panel. A picture stays open only if it is drawn again.
    pub fn begin_showing(&mut self) {
        (self.shown, self.map.is_open, self.atlas.is_open) = (2, false, false);
    }
}
