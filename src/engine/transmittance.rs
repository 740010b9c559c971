//! Finds out what light a material passes where only the GPU knows its values, and sets up the
//! pipelines that draw what passes.

use bevy::{
    asset::load_embedded_asset,
    pbr::{PrepassFragmentShader, PrepassVertexShader},
    platform::collections::HashSet,
    prelude::*,
    render::{Extract, render_resource::*},
    shader::{ShaderDefVal, Source},
};

use super::{MaterialInfo, materials::is_standard_cut_out};

/// Defined while a caster is drawn for the light that it passes.
const TRANSMITTANCE: &str = "GNOMON_TRANSMITTANCE";

/// What a caster lets through.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Opacity {
    /// Nothing, but through its holes.
    #[default]
    Opaque,
    /// Nothing in some parts, and some light in others.
    Mixed,
    Translucent,
    /// Everything.
    Clear,
}

impl Opacity {
    pub fn has_opaque_parts(self) -> bool {
        matches!(self, Self::Opaque | Self::Mixed)
    }

    /// Whether it is glass, which here stands for smoke and gauze too.
    pub fn is_glass(self) -> bool {
        matches!(self, Self::Mixed | Self::Translucent)
    }
}

/// What a pass draws of its casters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum CasterPass {
    /// The depth of all but their holes.
    Whole,
    /// The depth of the parts that pass no light.
    OpaqueParts,
    /// The depth and the colour of the pane nearest to the light.
    FirstPane,
    /// The depth of the pane farthest from it.
    LastPane,
    /// The product of the colours of the panes in front of the depth buffer.
    AllPanes,
    /// The depth of as large a share of the texels as of the light is stopped.
    DitheredPanes,
}

impl CasterPass {
    /// Eight bits would round thin smoke away.
    pub const COLOR_FORMAT: TextureFormat = TextureFormat::Rgb10a2Unorm;

    pub fn draws_glass(self) -> bool {
        !matches!(self, Self::Whole | Self::OpaqueParts)
    }

    /// Turns a pipeline that keeps the nearest depth into one for this pass. For glass, its fragment
    /// shader must end in `transmit`.
    pub fn adapt(self, descriptor: &mut RenderPipelineDescriptor) {
        let (true, Some(fragment), Some(depth)) =
            (self.draws_glass(), &mut descriptor.fragment, &mut descriptor.depth_stencil)
        else {
            return;
        };
        fragment.shader_defs.push(TRANSMITTANCE.into());
        let target = ColorTargetState::from(Self::COLOR_FORMAT);
        match self {
            Self::FirstPane => fragment.targets = vec![Some(target)],
            Self::LastPane => depth.depth_compare = Some(CompareFunction::Less),
            Self::AllPanes => {
                let color = BlendComponent { src_factor: BlendFactor::Dst, ..BlendComponent::REPLACE };
                let blend = Some(BlendState { color, alpha: BlendComponent::REPLACE });
                fragment.targets = vec![Some(ColorTargetState { blend, ..target })];
                depth.depth_write_enabled = Some(false);
            }
            _ => fragment.shader_defs.push("GNOMON_DITHER".into()),
        }
    }

    /// The same for a material's pipeline. Bevy's own fragment shader knows nothing of glass, or of the
    /// alpha of vertices, and gives way to ours.
    pub(super) fn adapt_material(
        self,
        info: &MaterialInfo,
        descriptor: &mut RenderPipelineDescriptor,
        assets: &AssetServer,
    ) {
        let masks_by_vertices = matches!(info.properties.alpha_mode, AlphaMode::Mask(_))
            && info.layout.0.contains(Mesh::ATTRIBUTE_COLOR);
        if let Some(fragment) = descriptor.fragment.as_mut().filter(|f| is_standard_cut_out(&f.shader))
            && (self != Self::Whole || masks_by_vertices)
        {
            fragment.shader = load_embedded_asset!(assets, "partial.wgsl");
            fragment.shader_defs.extend((self == Self::Whole).then(|| ShaderDefVal::from("GNOMON_WHOLE")));
        }
        self.adapt(descriptor);
    }
}

/// What the text of the game's shaders says.
#[derive(Resource, Default)]
pub(crate) struct GlassShaders {
    /// They say what light they pass.
    transmitting: HashSet<AssetId<Shader>>,
    /// Their vertices have the outputs that Bevy's fragment shaders, and ours, take.
    with_standard_outputs: HashSet<AssetId<Shader>>,
    changed: bool,
}

impl GlassShaders {
    /// Whether [`Self::opacity_of`] may have new answers.
    pub fn take_changed(&mut self) -> bool {
        std::mem::take(&mut self.changed)
    }

    /// As far as can be told without the material's values.
    pub fn opacity_of(&self, material: &MaterialInfo) -> Opacity {
        let properties = &material.properties;
        let Some(fragment) = properties.get_shader(PrepassFragmentShader) else { return Opacity::Opaque };
        let vertex = properties.get_shader(PrepassVertexShader);
        let takes_our_shader = vertex.is_none_or(|own| self.with_standard_outputs.contains(&own.id()));
        match properties.alpha_mode {
            _ if self.transmitting.contains(&fragment.id()) => Opacity::Translucent,
            _ if !is_standard_cut_out(&fragment) => Opacity::Opaque,
            AlphaMode::Add => Opacity::Clear,
            // Bevy joins the vertex shader to its own fragment shader for these.
            AlphaMode::Blend | AlphaMode::Premultiplied | AlphaMode::AlphaToCoverage => Opacity::Mixed,
            _ if !takes_our_shader => Opacity::Opaque,
            AlphaMode::Multiply => Opacity::Translucent,
            _ if properties.reads_view_transmission_texture => Opacity::Translucent,
            _ => Opacity::Opaque,
        }
    }
}

pub(super) fn extract_glass_shaders(
    mut found: ResMut<GlassShaders>,
    shaders: Extract<Res<Assets<Shader>>>,
    mut events: Extract<MessageReader<AssetEvent<Shader>>>,
) {
    let GlassShaders { transmitting, with_standard_outputs, changed } = &mut *found;
    for event in events.read() {
        let (AssetEvent::Added { id } | AssetEvent::Modified { id } | AssetEvent::Removed { id }) = *event
        else {
            continue;
        };
        let shader = shaders.get(id).filter(|shader| !matches!(shader.source, Source::SpirV(_)));
        let text = shader.map_or("", |shader| shader.source.as_str());
        let mut mark = |set: &mut HashSet<_>, is_in| {
            *changed |= if is_in { set.insert(id) } else { set.remove(&id) };
        };
        let is_test = |line: &str| line.trim_start().starts_with("#if") && line.contains(TRANSMITTANCE);
        mark(transmitting, text.lines().any(is_test));
        let words: Vec<&str> = text.split_whitespace().collect();
        let has_own_outputs =
            words.windows(2).any(|pair| pair[0] == "struct" && pair[1].starts_with("VertexOut"));
        let returns_outputs =
            words.windows(2).any(|pair| pair[0] == "->" && pair[1].contains("VertexOutput"));
        mark(with_standard_outputs, text.contains("prepass_io") && returns_outputs && !has_own_outputs);
    }
}
