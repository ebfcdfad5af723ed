//! Compiling kernels, and passing them their arguments.

use std::collections::HashMap;
use std::ffi::CStr;
use std::sync::Mutex;

use macroblock_core::discovery::FoundDevice;
use macroblock_core::{DeviceType, Result};
use macroblock_gpu::device::{Compiled, Dispatch, Source};
use macroblock_gpu::kernel::MAX_BINDINGS;
use macroblock_gpu::lock;

use crate::cl::{Argument, Buffer, Context, Kernel, Program, Queue};
use crate::queues::ClBuffer;

/// With this many programs or tables, all are dropped. The driver keeps those that are in use.
const CAPACITY: usize = 256;

/// Builds each text once, however many kernels it holds.
pub(crate) struct Compiler {
    options: &'static CStr,
    programs: Mutex<HashMap<String, Program>>,
    /// PoCL has a cache of its own, and takes seconds longer when asked for a binary.
    saves_binaries: bool,
    /// Rusticl 22 gives every kernel a limit of less than 64 work-items, yet runs any group that
    /// the device allows.
    understates_groups: bool,
}

impl Compiler {
    /// Kernels see whether the compiler takes inline PTX as `NVIDIA`, which is 0 or 1.
    pub(crate) fn new(found: &FoundDevice, takes_ptx: bool) -> Self {
        // Without `-w`, some compilers print their count of warnings on the standard error.
        let options = match takes_ptx {
            true => c"-cl-std=CL1.2 -w -DNVIDIA=1",
            false => c"-cl-std=CL1.2 -w -DNVIDIA=0",
        };
        let saves_binaries = found.info.device_type != DeviceType::Software;
        let understates_groups = found.platform == "rusticl";
        Self { options, programs: Mutex::default(), saves_binaries, understates_groups }
    }

    pub(crate) fn compile(&self, context: &Context, source: &Source<'_>) -> Result<ClKernel> {
        let (mut programs, declared) = (lock(&self.programs), source.variant.kernel);
        if !programs.contains_key(source.text) {
            if programs.len() == CAPACITY {
                programs.clear();
            }
            programs.insert(source.text.to_owned(), self.build(context, source)?);
        }
        let kernel = programs[source.text].kernel(declared.name)?;
        let stated = kernel.max_group_size()?;
        let is_understated = self.understates_groups && stated < 64;
        Ok(ClKernel {
            max_group_items: if is_understated { usize::MAX } else { stated },
            group: source.variant.group,
            has_tables: declared.has_tables,
            arguments: Mutex::new(Arguments { kernel, header: Vec::new(), tables: HashMap::new() }),
        })
    }

    fn build(&self, context: &Context, source: &Source<'_>) -> Result<Program> {
        let load = |binary: Vec<u8>| Program::from_binary(context, &binary, self.options).ok();
        if let Some(program) = source.saved_binary().and_then(load) {
            return Ok(program);
        }
        let program = Program::from_source(context, source.text, self.options)?;
        if self.saves_binaries {
            source.save_binary(|| program.binary().ok());
        }
        Ok(program)
    }
}

pub(crate) struct ClKernel {
    max_group_items: usize,
    group: [usize; 2],
    has_tables: bool,
    arguments: Mutex<Arguments>,
}

/// A kernel object holds its arguments, so only one launch at a time can be made of it.
struct Arguments {
    kernel: Kernel,
    header: Vec<u32>,
    /// Parameters with tables in them are in constant memory, where work-items can index them.
    tables: HashMap<Vec<u32>, Buffer>,
}

impl Compiled for ClKernel {
    fn max_group_items(&self) -> usize {
        self.max_group_items
    }
}

impl ClKernel {
    pub(crate) fn enqueue(
        &self,
        context: &Context,
        queue: &Queue,
        dispatch: &Dispatch,
        parameters: &[u32],
    ) -> Result<()> {
        let Arguments { kernel, header, tables } = &mut *lock(&self.arguments);
        if self.has_tables && !tables.contains_key(parameters) {
            if tables.len() == CAPACITY {
                tables.clear();
            }
            let buffer = Buffer::holding(context, bytemuck::cast_slice(parameters))?;
            tables.insert(parameters.to_vec(), buffer);
        }
        header.clear();
        dispatch.write_header(header, |_| 0);
        let (mut arguments, count) =
            ([Argument::NoBuffer; MAX_BINDINGS + 2], dispatch.bindings.len());
        for (argument, bound) in arguments.iter_mut().zip(&dispatch.bindings) {
            *argument = ClBuffer::of(bound.span())?.argument();
        }
        arguments[count] = Argument::Words(header);
        arguments[count + 1] = if self.has_tables {
            tables[parameters].argument()
        } else {
            Argument::Words(parameters)
        };
        let group = [self.group[0], self.group[1], 1];
        let items = std::array::from_fn(|axis| dispatch.groups[axis] * group[axis]);
        kernel.enqueue(queue, items, Some(&group), &arguments[..count + 2])
    }
}
