// Each workgroup copies 4,096 bytes. There are 16 of them across.

@group(0) @binding(0) var<storage, read> source: array<vec4u>;
@group(0) @binding(1) var<storage, read_write> copied: array<vec4u>;

@compute @workgroup_size(256)
fn copy(@builtin(global_invocation_id) id: vec3u) {
    let index = 16 * 256 * id.y + id.x;
    copied[index] = source[index];
}
