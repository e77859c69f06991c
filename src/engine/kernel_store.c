/*
 * kernel_store.c
 *	  Compiled kernels on disk.
 *
 * A file is used only if it is whole and was made from the same row logic by
 * the same toolchain.  Any other is as good as none, and is overwritten; so
 * files are neither synced nor locked.  The least recently loaded ones go when
 * the directory outgrows its bound.
 */
#include "engine/kernel_store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Some thousands of kernels. */
#define STORE_MAX_BYTES ((off_t) 128 << 20)

#define PATH_SIZE (sizeof(KERNEL_DIRECTORY) + 32)

/* FNV-1a.  It guards against accidents: only the server's user can write here. */
#define HASH_START UINT64_C(0xcbf29ce484222325)

static atomic_bool has_grown;

static uint64_t
hash_bytes(uint64_t hash, const void *data, size_t size_bytes)
{
	for (size_t i = 0; i < size_bytes; i++)
		hash = (hash ^ ((const uint8_t *) data)[i]) * UINT64_C(0x100000001b3);
	return hash;
}

static uint64_t
hash_text(uint64_t hash, const char *text)
{
	return hash_bytes(hash, text, strlen(text));
}

static uint64_t
toolchain_hash(void)
{
	return hash_text(hash_text(hash_text(HASH_START, source_prelude), device.skeleton),
					 device.compiler);
}

static size_t
file_size(const KernelFile *file)
{
	return sizeof(KernelFile) + file->logic_bytes + file->image_bytes;
}

static uint64_t
file_checksum(const KernelFile *file)
{
	return hash_bytes(HASH_START, (const char *) file + sizeof(file->checksum),
					  file_size(file) - sizeof(file->checksum));
}

static void
file_path(char *path, uint64_t toolchain, const char *row_logic)
{
	snprintf(path, PATH_SIZE, KERNEL_DIRECTORY "/%016" PRIx64,
			 hash_text(toolchain, row_logic));
}

static bool
file_is_whole(const KernelFile *file, size_t size_bytes)
{
	return file->logic_bytes > 0 && file->logic_bytes < size_bytes &&
		   file->image_bytes < size_bytes && file_size(file) == size_bytes &&
		   file_checksum(file) == file->checksum &&
		   file->content[file->logic_bytes - 1] == '\0';
}

/* Returns a malloc'd copy of the file, or NULL if it is missing or damaged. */
KernelFile *
kernel_file_read(const char *path)
{
	int			fd = open(path, O_RDONLY | O_CLOEXEC);
	KernelFile *file = NULL;
	struct stat status;

	if (fd < 0)
		return NULL;
	if (fstat(fd, &status) == 0 && status.st_size > (off_t) sizeof(KernelFile) &&
		status.st_size <= STORE_MAX_BYTES)
		file = malloc(status.st_size);
	if (file != NULL && (read(fd, file, status.st_size) != status.st_size ||
						 !file_is_whole(file, status.st_size)))
	{
		free(file);
		file = NULL;
	}
	close(fd);
	return file;
}

bool
kernel_store_fetch(const char *row_logic, Image *image)
{
	uint64_t	toolchain = toolchain_hash();
	char		path[PATH_SIZE];
	KernelFile *file;

	file_path(path, toolchain, row_logic);
	file = kernel_file_read(path);
	if (file == NULL || file->toolchain != toolchain ||
		strcmp(file->content, row_logic) != 0)
	{
		free(file);
		return false;
	}
	utimensat(AT_FDCWD, path, NULL, 0);
	image->size_bytes = file->image_bytes;
	image->data = memmove(file, file->content + file->logic_bytes, image->size_bytes);
	return true;
}

/* Removes the oldest file if all together are too large, and says whether it did. */
static bool
remove_one_excess(DIR *directory)
{
	struct dirent  oldest = {0};
	time_t		   oldest_time = 0;
	off_t		   total_bytes = 0;
	struct dirent *entry;
	struct stat	   status;

	rewinddir(directory);
	while ((entry = readdir(directory)) != NULL)
	{
		if (fstatat(dirfd(directory), entry->d_name, &status, 0) < 0 ||
			!S_ISREG(status.st_mode))
			continue;
		if (total_bytes == 0 || status.st_mtime < oldest_time)
		{
			snprintf(oldest.d_name, sizeof(oldest.d_name), "%s", entry->d_name);
			oldest_time = status.st_mtime;
		}
		total_bytes += status.st_size;
	}
	return total_bytes > STORE_MAX_BYTES &&
		   unlinkat(dirfd(directory), oldest.d_name, 0) == 0;
}

static bool
write_file(const char *path, const KernelFile *file, Error *err)
{
	int	 fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	bool ok;

	/* A short write sets no errno. */
	if (fd >= 0)
		errno = ENOSPC;
	ok = fd >= 0 && write(fd, file, file_size(file)) == (ssize_t) file_size(file);
	if (!ok)
		error_format(err, "could not save a kernel in \"" KERNEL_DIRECTORY "\": %s",
					 strerror(errno));
	if (fd >= 0)
		close(fd);
	if (!ok)
		unlink(path);
	return ok;
}

bool
kernel_store_save(const char *row_logic, const Image *image, Error *err)
{
	KernelFile	header = {.toolchain = toolchain_hash(),
						  .logic_bytes = strlen(row_logic) + 1,
						  .image_bytes = image->size_bytes};
	KernelFile *file = malloc(file_size(&header));
	char		path[PATH_SIZE];
	bool		ok;

	if (file == NULL)
		return error_no_memory(err);
	*file = header;
	memcpy(file->content, row_logic, file->logic_bytes);
	memcpy(file->content + file->logic_bytes, image->data, file->image_bytes);
	file->checksum = file_checksum(file);

	mkdir(KERNEL_DIRECTORY, 0700);
	file_path(path, file->toolchain, row_logic);
	ok = write_file(path, file, err);
	free(file);
	has_grown = true;
	return ok;
}

/* Reads the whole directory, so this is for when no query is waiting. */
void
kernel_store_prune(void)
{
	DIR *directory =
		atomic_exchange(&has_grown, false) ? opendir(KERNEL_DIRECTORY) : NULL;

	if (directory == NULL)
		return;
	while (remove_one_excess(directory))
		;
	closedir(directory);
}
