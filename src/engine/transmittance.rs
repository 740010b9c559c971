//! Finds out what light a material passes where only the GPU knows its values, and sets up the
//! pipelines that draw what passes.

use bevy::{
    asset::{embedded_asset, load_embedded_asset},
    pbr::{
        DrawMesh, MeshPipelineKey, PrepassFragmentShader, PrepassPipeline, SetMaterialBindGroup,
        SetMeshBindGroup, SetPrepassViewBindGroup, Shadow,
    },
    platform::collections::HashSet,
    prelude::*,
    render::{
        Extract, RenderApp,
        render_phase::{AddRenderCommand, SetItemPipeline},
        render_resource::*,
    },
    shader::Source,
};

use super::{MaterialInfo, add_libraries, material_info::is_standard_cut_out};
use crate::standard::Opacity;

/// Defined while a caster is drawn for the light that it passes.
const TRANSMITTANCE: &str = "GNOMON_TRANSMITTANCE";

/// What a pass draws of its casters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum CasterPass {
    /// The depth of all but their holes.
    Whole,
    /// The depth of the parts that pass no light.
    OpaqueParts,
    /// The depth and the colour of the pane nearest to the light.
    FirstPane,
    /// The depth of the next pane.
    SecondPane,
    /// The product of the colours of the panes in front of the depth buffer.
    AllPanes,
    /// The depth of as large a share of the texels as of the light is stopped.
    DitheredPanes,
    /// The voxels that they touch, as seen along this axis. Only our own pipeline draws those.
    Voxels(u8),
}

impl CasterPass {
    /// Eight bits would round thin smoke away.
    pub const COLOR_FORMAT: TextureFormat = TextureFormat::Rgb10a2Unorm;

    pub fn draws_glass(self) -> bool {
        !matches!(self, Self::Whole | Self::OpaqueParts | Self::Voxels(_))
    }

    /// Whether its shaders read the depths of the first panes, as bind group 1.
    pub fn reads_first_panes(self) -> bool {
        matches!(self, Self::SecondPane | Self::AllPanes)
    }

    /// Turns a pipeline that keeps the nearest depth into one for this pass. For glass, its fragment
    /// shader must end in `transmit`, and its second bind group is replaced if the pass reads the first panes.
    pub fn adapt(self, descriptor: &mut RenderPipelineDescriptor) {
        let (true, Some(fragment), Some(depth)) =
            (self.draws_glass(), &mut descriptor.fragment, &mut descriptor.depth_stencil)
        else {
            return;
        };
        fragment.shader_defs.push(TRANSMITTANCE.into());
        if self.reads_first_panes() {
            descriptor.layout[1] = depths_layout();
        }
        let target = ColorTargetState::from(Self::COLOR_FORMAT);
        match self {
            Self::FirstPane => fragment.targets = vec![Some(target)],
            Self::SecondPane => fragment.shader_defs.push("GNOMON_SECOND_PANE".into()),
            Self::AllPanes => {
                let color = BlendComponent { src_factor: BlendFactor::Dst, ..BlendComponent::REPLACE };
                let alpha = BlendComponent { dst_factor: BlendFactor::One, ..BlendComponent::REPLACE };
                let blend = Some(BlendState { color, alpha });
                fragment.shader_defs.push("GNOMON_ALL_PANES".into());
                fragment.targets = vec![Some(ColorTargetState { blend, ..target })];
                depth.depth_write_enabled = Some(false);
            }
            _ => fragment.shader_defs.push("GNOMON_DITHER".into()),
        }
    }
}

/// Binds one texture of depths, to be read.
pub(crate) fn depths_layout() -> BindGroupLayoutDescriptor {
    let entries = BindGroupLayoutEntries::single(ShaderStages::FRAGMENT, binding_types::texture_depth_2d());
    BindGroupLayoutDescriptor::new("gnomon_depths", &entries)
}

/// Leaves alone the second bind group, which Bevy's prepass has no use for.
pub(super) type DrawBehindFirstPanes =
    (SetItemPipeline, SetPrepassViewBindGroup<0>, SetMeshBindGroup<2>, SetMaterialBindGroup<3>, DrawMesh);

pub(super) fn plugin(app: &mut App) {
    embedded_asset!(app, "partial.wesl");
    add_libraries!(app, "caster.wesl");
    let standard = load_embedded_asset!(app, "partial.wesl");
    app.sub_app_mut(RenderApp)
        .add_render_command::<Shadow, DrawBehindFirstPanes>()
        .insert_resource(GlassShaders { standard, transmitting: default(), changed: false });
}

impl MaterialInfo {
    /// As it is drawn in a pass. Only a material that may discard gets a fragment shader.
    pub(super) fn in_pass(&self, pass: CasterPass) -> Self {
        let mut info = self.clone();
        if pass.draws_glass() {
            info.mesh_key |= MeshPipelineKey::MAY_DISCARD;
        }
        info
    }
}

#[derive(Resource)]
pub(crate) struct GlassShaders {
    /// Ours, for a `StandardMaterial`'s bindings.
    standard: Handle<Shader>,
    /// The game's shaders that say what light they pass.
    transmitting: HashSet<AssetId<Shader>>,
    changed: bool,
}

impl GlassShaders {
    /// Whether [`Self::opacity_of`] may have new answers.
    pub(super) fn take_changed(&mut self) -> bool {
        std::mem::take(&mut self.changed)
    }

    /// As far as can be told without the material's values.
    pub(super) fn opacity_of(&self, MaterialInfo { properties, .. }: &MaterialInfo) -> Opacity {
        let Some(fragment) = properties.get_shader(PrepassFragmentShader) else { return Opacity::Opaque };
        match properties.alpha_mode {
            _ if self.transmitting.contains(&fragment.id()) => Opacity::Translucent,
            _ if !is_standard_cut_out(&fragment) => Opacity::Opaque,
            AlphaMode::Add => Opacity::Clear,
            AlphaMode::Blend | AlphaMode::Premultiplied => Opacity::Mixed,
            AlphaMode::Multiply => Opacity::Translucent,
            _ if properties.reads_view_transmission_texture => Opacity::Translucent,
            _ => Opacity::Opaque,
        }
    }

    /// A material's pipeline for a pass. Bevy's own fragment shader knows nothing of glass, of the
    /// alpha of vertices or of alpha to coverage, and gives way to ours.
    pub(super) fn descriptor(
        &self,
        info: &MaterialInfo,
        prepass: &PrepassPipeline,
        (pass, perspective): (CasterPass, bool),
    ) -> Option<RenderPipelineDescriptor> {
        let mut descriptor = info.descriptor(prepass, perspective).ok()?;
        let is_whole = pass == CasterPass::Whole;
        let is_cut_wrongly = match info.properties.alpha_mode {
            AlphaMode::Mask(_) => info.layout.0.contains(Mesh::ATTRIBUTE_COLOR),
            mode => mode == AlphaMode::AlphaToCoverage,
        };
        // Bevy defines this only in its main pass.
        let has_textures = StandardMaterial::default().field("thickness_texture").is_some();
        if let Some(fragment) = descriptor.fragment.as_mut().filter(|f| is_standard_cut_out(&f.shader))
            && (!is_whole || is_cut_wrongly)
        {
            fragment.shader = self.standard.clone();
            let defs = [("GNOMON_WHOLE", is_whole), ("PBR_TRANSMISSION_TEXTURES_SUPPORTED", has_textures)];
            fragment.shader_defs.extend(defs.into_iter().filter(|(_, on)| *on).map(|(name, _)| name.into()));
        }
        pass.adapt(&mut descriptor);
        Some(descriptor)
    }
}

pub(super) fn extract_glass_shaders(
    mut found: ResMut<GlassShaders>,
    shaders: Extract<Res<Assets<Shader>>>,
    mut events: Extract<MessageReader<AssetEvent<Shader>>>,
) {
    let names_the_flag = |line: &str| {
        let code = line.split("//").next().unwrap_or_default();
        code.contains(TRANSMITTANCE)
    };
    let transmits = |shader: &Shader| {
        !matches!(shader.source, Source::SpirV(_)) && shader.source.as_str().lines().any(names_the_flag)
    };
    let GlassShaders { transmitting, changed, .. } = &mut *found;
    for event in events.read() {
        if let AssetEvent::Added { id } | AssetEvent::Modified { id } | AssetEvent::Removed { id } = *event {
            *changed |= if shaders.get(id).is_some_and(transmits) {
                transmitting.insert(id)
            } else {
                transmitting.remove(&id)
            };
        }
    }
}
