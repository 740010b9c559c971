//! What one mesh and one material were found to be, and so how the casters that share them are drawn.

use bevy::{
    ecs::entity::EntityHashSet,
    prelude::*,
    render::{render_asset::RenderAssets, render_resource::TextureUsages, texture::GpuImage},
};

use super::{
    Caster, MeshChanges,
    caster::{BoundsFit, Role, least_margin},
};
use crate::{
    engine::{Capabilities, Deformation, MaterialInfo, MaterialReader, MeshAndMaterial},
    geometry::Compression,
    settings::CasterMotion,
    standard::{CutOut, Glass, Opacity, StandardTraits},
};

/// How a batch is drawn as a whole. Our own pipeline also draws the glass of those that it can draw so.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum DrawMethod {
    /// By our own pipeline, from positions and any joints.
    Solid,
    /// By our own pipeline, with a texture or the colours of its vertices.
    CutOut(CutOut),
    /// By the material's shaders, through Bevy's `Shadow` phase.
    Material,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct BatchKey {
    pub assets: MeshAndMaterial,
    pub two_sided: bool,
}

/// What a batch's assets were found to be.
#[derive(Clone, Default, PartialEq)]
struct Findings {
    /// `None` while an asset is missing, or if the material casts no shadow.
    method: Option<DrawMethod>,
    opacity: Opacity,
    glass: Option<Glass>,
    compression: Compression,
    deformation: Deformation,
    is_displaced: bool,
    is_writable: bool,
    least_margin: u8,
    /// Its cut-out or its colour can change unannounced.
    has_live_mask: bool,
    transparent: bool,
    unlit: bool,
    is_lit_standard: bool,
    is_waiting: bool,
}

pub(crate) struct Batch {
    pub(super) key: BatchKey,
    pub(super) members: EntityHashSet,
    findings: Findings,
    material: Option<MaterialInfo>,
    pub(super) image: Option<AssetId<Image>>,
    pub(super) version: u32,
}

impl Batch {
    pub(super) fn new(key: BatchKey) -> Self {
        Self { key, members: default(), findings: default(), material: None, image: None, version: 0 }
    }

    pub fn assets(&self) -> &MeshAndMaterial {
        &self.key.assets
    }

    pub fn is_two_sided(&self) -> bool {
        self.key.two_sided
    }

    pub fn method(&self) -> Option<(DrawMethod, &MaterialInfo)> {
        self.findings.method.zip(self.material.as_ref())
    }

    /// Whether its material could be that of a dome which shows the sky.
    pub fn may_be_backdrop(&self) -> bool {
        !self.findings.is_lit_standard
    }

    pub fn opacity(&self) -> Opacity {
        self.findings.opacity
    }

    /// What light it passes. Known only of a `StandardMaterial`.
    pub fn glass(&self) -> Option<Glass> {
        self.findings.glass
    }

    pub fn compression(&self) -> &Compression {
        &self.findings.compression
    }

    /// Whether one of its assets has yet to reach the GPU.
    pub fn is_waiting(&self) -> bool {
        self.findings.is_waiting
    }

    /// Changes whenever its shadows may have.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// Looks at the assets again. True if the batch's shadows may have changed.
    pub(super) fn refresh(
        &mut self,
        reader: &mut MaterialReader,
        standard: Option<&StandardTraits>,
        (images, changes): (&RenderAssets<GpuImage>, &MeshChanges),
        (capabilities, glass_shows): (&Capabilities, bool),
    ) -> bool {
        let material = reader.read(&self.key.assets);
        self.image = standard.and_then(StandardTraits::image);
        let image = self.image.map(|image| images.get(image));
        let gpu_writes = TextureUsages::RENDER_ATTACHMENT | TextureUsages::STORAGE_BINDING;
        // An image that came without data can only be filled on the GPU.
        let is_filled_there =
            |image: &GpuImage| !image.had_data || image.texture.usage().intersects(gpu_writes);
        let is_written = image.flatten().is_some_and(is_filled_there)
            || (standard.and_then(|standard| standard.glass))
                .is_some_and(|glass| glass.reads(|&id| images.get(id).is_some_and(is_filled_there)));
        let is_waiting = material.is_none() || matches!(image, Some(None));
        let findings = match &material {
            Some(material) => {
                let glass = standard.and_then(|standard| standard.glass);
                let reads_alpha =
                    is_written || !self.image.is_some_and(|image| changes.opaque_images.contains(image));
                let alpha_varies = standard.is_some_and(|StandardTraits { shape, .. }| {
                    shape.has_texture() && material.has_uv(shape.second_uv) && reads_alpha
                        || material.layout.0.contains(Mesh::ATTRIBUTE_COLOR)
                });
                let opacity =
                    match (standard, glass.map(|glass| (glass.opacity(alpha_varies), glass.is_dark()))) {
                        (_, Some((Opacity::Translucent, true))) if !glass_shows => Opacity::Opaque,
                        (_, Some((opacity, _))) => opacity,
                        (Some(_), None) => Opacity::Opaque,
                        (None, _) => material.opacity,
                    };
                Findings {
                    method: method_for(material, standard, (opacity, alpha_varies), capabilities)
                        .filter(|_| !is_waiting),
                    opacity,
                    glass,
                    compression: changes.compressions.get(&self.key.assets.mesh).copied().unwrap_or_default(),
                    deformation: material.deformation,
                    is_displaced: material.is_displaced,
                    is_writable: material.is_writable,
                    least_margin: if material.is_displaced || material.is_writable {
                        least_margin(self.members.len())
                    } else {
                        0
                    },
                    // Only a `StandardMaterial` tells us which image it cuts by.
                    has_live_mask: (material.cuts_out || opacity.is_glass())
                        && (standard.is_none() || is_written),
                    transparent: material.transparent,
                    unlit: standard.is_some_and(|standard| standard.unlit),
                    is_lit_standard: standard.is_some_and(|standard| !standard.unlit),
                    is_waiting,
                }
            }
            None => Findings { is_waiting, ..default() },
        };
        let material_changed = match (&self.material, &material) {
            (Some(old), Some(new)) if findings.method == Some(DrawMethod::Material) => !old.is_same_edit(new),
            (Some(old), Some(new)) => old.primitive != new.primitive,
            _ => false,
        };
        let changed = material_changed || findings != self.findings;
        (self.findings, self.material) = (findings, material);
        changed
    }

    /// Completes a caster with what its batch knows.
    pub(super) fn complete(&self, caster: Caster) -> Caster {
        let (traits, deformation) = (caster.traits, self.findings.deformation);
        let deforms = deformation != Deformation::None
            || self.findings.is_writable && traits.motion != CasterMotion::Static;
        let fit = if traits.has_bounds && traits.bounds_follow_skin && deformation == Deformation::Skin {
            BoundsFit::Tight
        } else if !traits.has_bounds || traits.unculled && (deforms || traits.motion == CasterMotion::Moving)
        {
            BoundsFit::Unknown
        } else if !deforms {
            BoundsFit::Tight
        } else {
            // A mesh that waits to be filled by a compute shader has no size to go by.
            let may_go_far = self.findings.is_displaced || caster.local[1] == Vec3::ZERO;
            BoundsFit::Loose(if may_go_far { self.findings.least_margin } else { 0 })
        };
        let lacks_skin = deformation == Deformation::Skin && !traits.has_skin;
        if lacks_skin && traits.may_cast {
            warn_once!("{} casts no shadow: its mesh has joints, but it has no `SkinnedMesh`", caster.entity);
        }
        let casts = traits.may_cast && self.findings.method.is_some() && !lacks_skin;
        let animated = match traits.motion {
            CasterMotion::Automatic => deforms || self.findings.has_live_mask,
            CasterMotion::Static => false,
            CasterMotion::Moving => true,
        };
        let is_foliage = self.material.as_ref().is_some_and(|it| it.is_displaced && it.cuts_out)
            && !(traits.has_skin || self.findings.is_writable || self.findings.opacity.is_glass());
        let role = Role {
            casts,
            receives: traits.may_receive && !self.findings.unlit,
            opacity: self.findings.opacity,
            transparent: self.findings.transparent,
            animated: animated && casts,
            sways: casts
                && is_foliage
                && traits.motion == CasterMotion::Automatic
                && fit != BoundsFit::Unknown,
            fit: if casts { fit } else { BoundsFit::Tight },
        };
        let vertices = self.material.as_ref().filter(|_| casts).map_or(0, |material| material.vertices);
        Caster { version: self.version, vertices, role, ..caster }
    }
}

fn method_for(
    material: &MaterialInfo,
    standard: Option<&StandardTraits>,
    (opacity, alpha_varies): (Opacity, bool),
    capabilities: &Capabilities,
) -> Option<DrawMethod> {
    let needs_vertex_shader = match material.deformation {
        Deformation::None => false,
        Deformation::Skin => !capabilities.shares_joints,
        Deformation::Other => true,
    };
    match standard {
        _ if !material.casts => None,
        _ if needs_vertex_shader => Some(DrawMethod::Material),
        Some(StandardTraits { glass: Some(Glass { body: Some(_), .. }), .. }) => Some(DrawMethod::Material),
        Some(standard) => match (standard.shape.cutoff, alpha_varies) {
            (..=0.0, _) | (..=1.0, false) => Some(DrawMethod::Solid),
            (_, false) if opacity == Opacity::Opaque => None,
            _ => Some(DrawMethod::CutOut(standard.shape)),
        },
        None if material.cuts_out || opacity.is_glass() => Some(DrawMethod::Material),
        None => Some(DrawMethod::Solid),
    }
}
