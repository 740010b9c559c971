//! Finds the game's shaders that discard. Bevy runs no fragment shader for an opaque caster, so nothing
//! but a shader's text tells us that it should be run.

use bevy::{
    platform::collections::HashSet,
    prelude::*,
    render::Extract,
    shader::{ShaderImport, Source},
};

#[derive(Resource, Default)]
pub(crate) struct DiscardingShaders {
    /// Those that discard in their own text.
    direct: HashSet<AssetId<Shader>>,
    /// Those, and all that import one of them.
    all: HashSet<AssetId<Shader>>,
    changed: bool,
}

impl DiscardingShaders {
    pub(super) fn contains(&self, shader: AssetId<Shader>) -> bool {
        self.all.contains(&shader)
    }

    pub(super) fn take_changed(&mut self) -> bool {
        std::mem::take(&mut self.changed)
    }
}

pub(super) fn extract_discarding_shaders(
    mut discarding: ResMut<DiscardingShaders>,
    shaders: Extract<Res<Assets<Shader>>>,
    mut events: Extract<MessageReader<AssetEvent<Shader>>>,
) {
    if events.is_empty() {
        return;
    }
    for event in events.read() {
        if let AssetEvent::Added { id } | AssetEvent::Modified { id } | AssetEvent::Removed { id } = *event {
            discarding.direct.remove(&id);
            discarding.direct.extend(shaders.get(id).is_some_and(discards).then_some(id));
        }
    }
    let all = with_importers(discarding.direct.clone(), &shaders);
    discarding.changed |= all != discarding.all;
    discarding.all = all;
}

/// Bevy's own shaders discard only by the material's alpha mode, which is known without them.
fn discards(shader: &Shader) -> bool {
    let is_bevys = shader.path.starts_with("embedded://bevy_pbr/");
    !is_bevys && !matches!(shader.source, Source::SpirV(_)) && has_discard(shader.source.as_str())
}

fn has_discard(source: &str) -> bool {
    let code = source.lines().filter_map(|line| line.split("//").next());
    code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_')).any(|word| word == "discard")
}

fn with_importers(mut found: HashSet<AssetId<Shader>>, shaders: &Assets<Shader>) -> HashSet<AssetId<Shader>> {
    let mut unvisited = Vec::from_iter(found.iter().copied());
    while let Some(id) = unvisited.pop() {
        let Some(library) = shaders.get(id) else { continue };
        let names_it = |import: &ShaderImport| *import == library.import_path;
        let importers = shaders.iter().filter(|(_, shader)| shader.imports.iter().any(names_it));
        unvisited.extend(importers.map(|(id, _)| id).filter(|&id| found.insert(id)));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_statement_counts_and_it_counts_through_imports() {
        let mut shaders = Assets::<Shader>::default();
        let sources = [
            ("#define_import_path game::cut\nfn cut() { if true {discard;} }", true),
            ("#define_import_path game::middle\n#import game::cut::cut\nfn middle() { cut(); }", true),
            ("#import game::middle\nfn main() { middle::middle(); }", true),
            ("fn by_path() { discard; }", true),
            ("#import \"3.wgsl\"::by_path\nfn main() { by_path(); }", true),
            ("// Never discard;\nfn main() { prepass_alpha_discard(in); }", false),
        ];
        let ids: Vec<_> = (0..)
            .zip(sources)
            .map(|(i, (text, _))| shaders.add(Shader::from_wgsl(text, format!("{i}.wgsl"))))
            .collect();
        let direct = shaders.iter().filter(|(_, shader)| discards(shader)).map(|(id, _)| id).collect();
        let all = with_importers(direct, &shaders);
        assert_eq!(
            Vec::from_iter(ids.iter().map(|id| all.contains(&id.id()))),
            sources.map(|(_, discards)| discards)
        );
    }
}
