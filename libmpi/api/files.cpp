// Opening files, their properties, views and pointers.
#include <climits>

#include "libmpi/api/entry.hpp"
#include "libmpi/api/file_arguments.hpp"
#include "libmpi/api/objects.hpp"
#include "libmpi/io/outcome.hpp"

namespace minimpi::api {
namespace {

std::string_view file_name(const char* filename) { return string(filename, PATH_MAX, "filename", MPI_ERR_BAD_FILE); }

/// The user frees it, unless it is predefined.
MPI_Datatype copy_for_user(Datatype& type) {
    return type.permanent() ? type.handle() : type.copy(type.recipe())->give_handle();
}

int get_type_extent(CallSite site, MPI_File fh, MPI_Datatype type, MPI_Count* extent) {
    return guard(site, fh, [&] {
        const io::Representation& representation = open_file(fh).view().representation;
        output(extent, "extent") = representation.layout_in_file(datatype(type))->extent();
    });
}

int register_datarep(CallSite site, const char* datarep, const io::Representation::UserFunctions& functions) {
    return guard(site, MPI_FILE_NULL, [&] {
        if (!functions.extent) fail(MPI_ERR_ARG, "dtype_file_extent_fn is a null pointer");
        io::Representation::add(string(datarep, MPI_MAX_DATAREP_STRING, "datarep"), functions);
    });
}

}  // namespace

ErrorRoute route_for(MPI_File fh) {
    const io::File* found = io::File::find(fh);
    return found ? found->error_route() : ErrorRoute{io::File::default_error_handler(), MPI_FILE_NULL};
}

MINIMPI_ENTRY(MPI_File_open)(MPI_Comm comm, const char* filename, int amode, MPI_Info info, MPI_File* fh) {
    return guard(THIS_CALL, MPI_FILE_NULL, [&] {
        Communicator& parent = intracommunicator(comm);
        io::together(parent, [&] {
            output(fh, "fh") = MPI_FILE_NULL;
            file_name(filename);
            hints(info);
        });
        *fh = io::File::open(parent, file_name(filename), amode, hints(info));
    });
}

MINIMPI_ENTRY(MPI_File_close)(MPI_File* fh) {
    return guard(THIS_CALL, MPI_FILE_NULL, [&] {
        const Ref<io::File> file = &open_file(output(fh, "fh"));
        file->take_handle();
        *fh = MPI_FILE_NULL;
        try {
            file->close();
        } catch (const Error& error) {
            throw RoutedError(error, {file->error_handler, MPI_FILE_NULL});
        }
    });
}

MINIMPI_ENTRY(MPI_File_delete)(const char* filename, MPI_Info info) {
    return guard(THIS_CALL, MPI_FILE_NULL, [&] {
        hints(info);
        io::File::remove(file_name(filename));
    });
}

MINIMPI_ENTRY(MPI_File_set_size)(MPI_File fh, MPI_Offset size) {
    return guard(THIS_CALL, fh, [&] { open_file(fh).resize(size); });
}

MINIMPI_ENTRY(MPI_File_preallocate)(MPI_File fh, MPI_Offset size) {
    return guard(THIS_CALL, fh, [&] { open_file(fh).preallocate(size); });
}

MINIMPI_ENTRY(MPI_File_get_size)(MPI_File fh, MPI_Offset* size) {
    return guard(THIS_CALL, fh, [&] { output(size, "size") = open_file(fh).storage().size(); });
}

MINIMPI_ENTRY(MPI_File_get_group)(MPI_File fh, MPI_Group* group) {
    return guard(THIS_CALL, fh, [&] { give(Ref<Group>(&open_file(fh).comm().local_group()), group, "group"); });
}

MINIMPI_ENTRY(MPI_File_get_amode)(MPI_File fh, int* amode) {
    return guard(THIS_CALL, fh, [&] { output(amode, "amode") = open_file(fh).mode(); });
}

MINIMPI_ENTRY(MPI_File_set_info)(MPI_File fh, MPI_Info info) {
    return guard(THIS_CALL, fh, [&] {
        io::File& file = open_file(fh);
        file.hints.update(hints(info), file.comm());
    });
}

MINIMPI_ENTRY(MPI_File_get_info)(MPI_File fh, MPI_Info* info_used) {
    return guard(THIS_CALL, fh, [&] {
        const io::File& file = open_file(fh);
        const Ref<Info> info = file.hints.describe();
        info->set("filename", std::string_view(file.storage().path()).substr(0, MPI_MAX_INFO_VAL - 1));
        give(info, info_used, "info_used");
    });
}

MINIMPI_ENTRY(MPI_File_set_atomicity)(MPI_File fh, int flag) {
    return guard(THIS_CALL, fh, [&] { open_file(fh).set_atomic(flag != 0); });
}

MINIMPI_ENTRY(MPI_File_get_atomicity)(MPI_File fh, int* flag) {
    return guard(THIS_CALL, fh, [&] { output(flag, "flag") = open_file(fh).atomic(); });
}

MINIMPI_ENTRY(MPI_File_sync)(MPI_File fh) {
    return guard(THIS_CALL, fh, [&] { open_file(fh).synchronize(); });
}

MINIMPI_ENTRY(MPI_File_set_view)
(MPI_File fh, MPI_Offset disp, MPI_Datatype etype, MPI_Datatype filetype, const char* datarep, MPI_Info info) {
    return guard(THIS_CALL, fh, [&] {
        io::File& file = open_file(fh);
        file.set_view([&] {
            file.hints.update(hints(info), file.comm());
            const MPI_Offset displacement = disp == MPI_DISPLACEMENT_CURRENT ? file.current_displacement()
                                                                             : non_negative(disp, "disp", MPI_ERR_ARG);
            const auto& representation = io::Representation::named(string(datarep, MPI_MAX_DATAREP_STRING, "datarep"));
            return make_ref<io::View>(displacement, committed_datatype(etype, "etype"),
                                      committed_datatype(filetype, "filetype"), representation,
                                      !(file.mode() & MPI_MODE_RDONLY));
        });
    });
}

MINIMPI_ENTRY(MPI_File_get_view)
(MPI_File fh, MPI_Offset* disp, MPI_Datatype* etype, MPI_Datatype* filetype, char* datarep) {
    return guard(THIS_CALL, fh, [&] {
        const io::View& view = open_file(fh).view();
        output(disp, "disp") = view.displacement;
        write_string(view.representation.name, datarep, MPI_MAX_DATAREP_STRING, "datarep");
        MPI_Datatype& etype_result = output(etype, "etype");
        MPI_Datatype& filetype_result = output(filetype, "filetype");
        etype_result = copy_for_user(*view.etype);
        filetype_result = copy_for_user(*view.filetype);
    });
}

MINIMPI_ENTRY(MPI_File_get_byte_offset)(MPI_File fh, MPI_Offset offset, MPI_Offset* disp) {
    return guard(THIS_CALL, fh, [&] {
        const io::View& view = open_file(fh).view();
        output(disp, "disp") = view.offset_of(view.position_of_etype(offset));
    });
}

MINIMPI_ENTRY(MPI_File_seek)(MPI_File fh, MPI_Offset offset, int whence) {
    return guard(THIS_CALL, fh, [&] { open_file(fh).seek(offset, whence); });
}

MINIMPI_ENTRY(MPI_File_seek_shared)(MPI_File fh, MPI_Offset offset, int whence) {
    return guard(THIS_CALL, fh, [&] { open_file(fh).seek_shared(offset, whence); });
}

MINIMPI_ENTRY(MPI_File_get_position)(MPI_File fh, MPI_Offset* offset) {
    return guard(THIS_CALL, fh, [&] { output(offset, "offset") = open_file(fh).individual_pointer; });
}

MINIMPI_ENTRY(MPI_File_get_position_shared)(MPI_File fh, MPI_Offset* offset) {
    return guard(THIS_CALL, fh, [&] { output(offset, "offset") = open_file(fh).shared_pointer().advance(0); });
}

MINIMPI_ENTRY(MPI_File_get_type_extent)(MPI_File fh, MPI_Datatype datatype, MPI_Aint* extent) {
    return get_type_extent(THIS_CALL, fh, datatype, extent);
}

MINIMPI_ENTRY(MPI_File_get_type_extent_c)(MPI_File fh, MPI_Datatype datatype, MPI_Count* extent) {
    return get_type_extent(THIS_CALL, fh, datatype, extent);
}

MINIMPI_ENTRY(MPI_Register_datarep)
(const char* datarep, MPI_Datarep_conversion_function* read_conversion_fn,
 MPI_Datarep_conversion_function* write_conversion_fn, MPI_Datarep_extent_function* dtype_file_extent_fn,
 void* extra_state) {
    return register_datarep(THIS_CALL, datarep,
                            {read_conversion_fn, write_conversion_fn, dtype_file_extent_fn, extra_state});
}

MINIMPI_ENTRY(MPI_Register_datarep_c)
(const char* datarep, MPI_Datarep_conversion_function_c* read_conversion_fn,
 MPI_Datarep_conversion_function_c* write_conversion_fn, MPI_Datarep_extent_function* dtype_file_extent_fn,
 void* extra_state) {
    return register_datarep(THIS_CALL, datarep,
                            {read_conversion_fn, write_conversion_fn, dtype_file_extent_fn, extra_state});
}

}  // namespace minimpi::api
