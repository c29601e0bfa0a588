//! Tells debuggers and profilers of loaded code.
//!
//! Both get an *image*: the object file, made an executable at the addresses that it was loaded to.

use std::io::Write;
use std::os::fd::AsRawFd;

use lockstep_llvm::jit::Loaded;
use object::elf::{self, FileHeader64, ProgramHeader64, Rela64, SectionHeader64, Sym64};
use object::read::elf::{FileHeader, SectionHeader, Sym};
use object::{LittleEndian as Order, U32, U64, pod};

use crate::settings::is_under_perf;

/// A multiple of the size of a page on every supported system.
const FILE_ALIGN: usize = 64 << 10;

/// Code that cannot be described runs all the same.
pub fn describe(loaded: &mut Loaded, object: &[u8]) {
    if let Some(image) = image(loaded, object) {
        if is_under_perf() {
            map_for_perf(&image);
        }
        loaded.describe(image);
    }
}

fn sections(file: &[u8]) -> Option<&[SectionHeader64<Order>]> {
    FileHeader64::parse(file).ok()?.section_headers(Order, file).ok()
}

fn header_mut(file: &mut [u8]) -> Option<&mut FileHeader64<Order>> {
    Some(pod::from_bytes_mut(file).ok()?.0)
}

fn section_mut(file: &mut [u8], index: usize) -> Option<&mut SectionHeader64<Order>> {
    let start =
        header_mut(file)?.e_shoff.get(Order) as usize + index * size_of::<SectionHeader64<Order>>();
    Some(pod::from_bytes_mut(file.get_mut(start..)?).ok()?.0)
}

fn image(loaded: &Loaded, object: &[u8]) -> Option<Vec<u8>> {
    let header = FileHeader64::<Order>::parse(object).ok()?;
    let table = header.sections(Order, object).ok()?;
    let symbols = table.symbols(Order, object, elf::SHT_SYMTAB).ok()?;
    // Only a section with an exported symbol can be found. The others keep the address 0.
    let mut addresses = vec![0; table.len()];
    for symbol in symbols.iter().filter(|symbol| symbol.st_bind() == elf::STB_GLOBAL) {
        let section = usize::from(symbol.st_shndx(Order));
        if section != 0 && addresses.get(section) == Some(&0) {
            let name = str::from_utf8(symbols.symbol_name(Order, symbol).ok()?).ok()?;
            addresses[section] = loaded.find(name).ok()? as u64 - symbol.st_value(Order);
        }
    }
    // The tables for unwinding are read from the image, and must only seem near the code.
    if let Some((index, _)) = table.section_by_name(Order, b".eh_frame") {
        addresses[index.0] = loaded.address() as u64;
    }
    let address_of = |symbol: &Sym64<Order>| {
        symbol.st_value(Order) + addresses.get(usize::from(symbol.st_shndx(Order))).unwrap_or(&0)
    };

    let mut image = object.to_vec();
    header_mut(&mut image)?.e_type.set(Order, elf::ET_EXEC);
    for (index, section) in table.iter().enumerate() {
        let own = section_mut(&mut image, index)?;
        own.sh_addr.set(Order, addresses[index]);
        if addresses[index] == 0 || table.section_name(Order, section).ok()? == b".eh_frame" {
            own.sh_flags.set(Order, section.sh_flags(Order) & !u64::from(elf::SHF_ALLOC));
        }
        // LLVM's index leaves out Clang's units, and gdb would trust it.
        if table.section_name(Order, section).ok()? == b".debug_names" {
            own.sh_type.set(Order, elf::SHT_NULL);
        }
        if section.sh_type(Order) == elf::SHT_RELA {
            own.sh_type.set(Order, elf::SHT_NULL);
            let target = section.sh_info(Order) as usize;
            let start = table.iter().nth(target)?.sh_offset(Order) as usize;
            for relocation in section.data_as_array::<Rela64<Order>, _>(Order, object).ok()? {
                let symbol = symbols.symbols().get(relocation.r_sym(Order, false) as usize)?;
                let value = address_of(symbol).wrapping_add_signed(relocation.r_addend.get(Order));
                let offset = relocation.r_offset.get(Order);
                let place = image.get_mut(start + offset as usize..)?;
                relocate(relocation.r_type(Order, false), place, value, addresses[target] + offset);
            }
        } else if section.sh_type(Order) == elf::SHT_SYMTAB {
            let place = image.get_mut(section.sh_offset(Order) as usize..)?;
            for symbol in pod::slice_from_bytes_mut::<Sym64<Order>>(place, symbols.len()).ok()?.0 {
                symbol.st_value = U64::new(Order, address_of(symbol));
            }
        }
    }
    Some(image)
}

/// Applies the kinds that debug information has. Those of x86 and Arm have different numbers.
fn relocate(kind: u32, place: &mut [u8], value: u64, address: u64) {
    let (value, size) = match kind {
        elf::R_X86_64_64 | elf::R_AARCH64_ABS64 => (value, 8),
        elf::R_X86_64_32 | elf::R_AARCH64_ABS32 => (value, 4),
        elf::R_X86_64_PC32 | elf::R_AARCH64_PREL32 => (value.wrapping_sub(address), 4),
        _ => return,
    };
    place[..size].copy_from_slice(&value.to_le_bytes()[..size]);
}

/// `perf` reads lines only from the file that code is mapped from. So the code's pages go into a copy
/// of the image, which stays in the temporary folder, and are mapped again from there.
fn map_for_perf(image: &[u8]) -> Option<()> {
    let is_code = |section: &SectionHeader64<Order>| {
        section.sh_flags(Order) & u64::from(elf::SHF_EXECINSTR) != 0
    };
    let (index, code) = sections(image)?
        .iter()
        .enumerate()
        .find(|(_, it)| is_code(it) && it.sh_addr(Order) != 0)?;
    let (address, page) = (code.sh_addr(Order) as usize, rustix::param::page_size());
    let pages =
        address / page * page..(address + code.sh_size(Order) as usize).next_multiple_of(page);

    let mut file = image.to_vec();
    let segment_at = file.len().next_multiple_of(8);
    let offset = (segment_at + size_of::<ProgramHeader64<Order>>()).next_multiple_of(FILE_ALIGN);
    let [p_offset, p_vaddr, p_filesz, p_align] =
        [offset, pages.start, pages.len(), page].map(|it| U64::new(Order, it as u64));
    let [p_type, p_flags] = [elf::PT_LOAD, elf::PF_R | elf::PF_X].map(|it| U32::new(Order, it));
    let segment = ProgramHeader64 {
        p_type,
        p_flags,
        p_offset,
        p_vaddr,
        p_paddr: p_vaddr,
        p_filesz,
        p_memsz: p_filesz,
        p_align,
    };
    file.resize(segment_at, 0);
    file.extend(pod::bytes_of(&segment));
    file.resize(offset, 0);
    // SAFETY: the loader gives each object whole pages, which can be read.
    file.extend(unsafe { std::slice::from_raw_parts(pages.start as *const u8, pages.len()) });
    section_mut(&mut file, index)?.sh_offset.set(Order, (offset + address - pages.start) as u64);
    let header = header_mut(&mut file)?;
    header.e_phoff.set(Order, segment_at as u64);
    header.e_phentsize.set(Order, size_of_val(&segment) as u16);
    header.e_phnum.set(Order, 1);

    let (mut kept, _) =
        tempfile::Builder::new().prefix("lockstep-").suffix(".elf").tempfile().ok()?.keep().ok()?;
    kept.write_all(&file).ok()?;
    let (access, kind) = (libc::PROT_READ | libc::PROT_EXEC, libc::MAP_PRIVATE | libc::MAP_FIXED);
    // SAFETY: the pages get the bytes that they had, before any thread runs them.
    unsafe {
        libc::mmap(
            pages.start as *mut _,
            pages.len(),
            access,
            kind,
            kept.as_raw_fd(),
            offset as i64,
        )
    };
    Some(())
}
