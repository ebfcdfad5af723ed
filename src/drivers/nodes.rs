//! The device nodes through which Linux drivers reach a GPU.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::{env, fs};

use macroblock_core::discovery::{Problem, ProblemKind};

/// The first node that this user may not open. Drivers answer that by listing no device.
pub(super) fn denied() -> Option<Problem> {
    let root = env::var_os("MACROBLOCK_DEVICE_NODES").map_or_else(|| "/dev".into(), PathBuf::from);
    let mut nodes: Vec<_> = starting_with(&root.join("dri"), "renderD").collect();
    nodes.sort();
    nodes.extend(["kfd", "nvidiactl", "nvidia0"].map(|name| root.join(name)));
    let node = nodes.into_iter().find(|node| {
        let opened = fs::File::options().read(true).write(true).open(node);
        opened.is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
    })?;
    let node = node.display();
    let reason = format!("{node} exists, but this user has no permission to open it");
    let remedy = format!(
        "join the group that `ls -l {node}` shows (often render or video) and log in again, \
         before installing any driver"
    );
    Some(Problem::new(ProblemKind::NoPermission, reason, remedy))
}

fn starting_with(folder: &Path, prefix: &str) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(move |entry| entry.file_name().to_string_lossy().starts_with(prefix))
        .map(|entry| entry.path())
}
