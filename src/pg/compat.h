/*
 * compat.h
 *	  The differences between the supported versions of PostgreSQL.
 */
#ifndef GPUQ6_COMPAT_H
#define GPUQ6_COMPAT_H

/*
 * visibility.c depends on what each version writes to the WAL and the visibility map.
 */
#if PG_VERSION_NUM < 150000 || PG_VERSION_NUM >= 190000
#error "gpuq6 supports PostgreSQL 15 to 18"
#endif

#if BLCKSZ != 8192 || defined(WORDS_BIGENDIAN) || SIZEOF_VOID_P != 8
#error "gpuq6 needs a 64-bit little-endian build with 8 kB pages"
#endif

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#define file_key(locator) \
	((FileKey){(locator).dbOid, (locator).spcOid, (locator).relNumber})
#define BLOCK_LOCATOR rlocator
#define RelationGetLocator(rel) ((rel)->rd_locator)
#define RelationFirstFileSubid(rel) ((rel)->rd_firstRelfilelocatorSubid)
#define relation_is_owned(relid) \
	object_ownercheck(RelationRelationId, relid, GetUserId())
#define function_aclcheck(oid) \
	object_aclcheck(ProcedureRelationId, oid, GetUserId(), ACL_EXECUTE)
#define check_plan_permissions(stmt) \
	ExecCheckPermissions((stmt)->rtable, (stmt)->permInfos, true)
#define all_joined_rels(root) ((root)->all_query_rels)
#define jointree_relids(node) get_relids_in_jointree(node, false, false)
#define TUPLES_RETURNED counts.tuples_returned
#define decode_zone_abbreviation(name, type, offset, zone) \
	(DecodeTimezoneAbbrev(0, name, type, offset, zone, &(DateTimeErrorExtra){0}) == 0)
#else
#define all_joined_rels(root) ((root)->all_baserels)
#define jointree_relids(node) get_relids_in_jointree(node, false)
#define TUPLES_RETURNED t_counts.t_tuples_returned
#define decode_zone_abbreviation(name, type, offset, zone) \
	((*(type) = DecodeTimezoneAbbrev(0, name, offset, zone)), true)
#define file_key(locator) \
	((FileKey){(locator).dbNode, (locator).spcNode, (locator).relNode})
#define BLOCK_LOCATOR rnode
#define RelationGetLocator(rel) ((rel)->rd_node)
#define RelationFirstFileSubid(rel) ((rel)->rd_firstRelfilenodeSubid)
#define relation_is_owned(relid) pg_class_ownercheck(relid, GetUserId())
#define function_aclcheck(oid) pg_proc_aclcheck(oid, GetUserId(), ACL_EXECUTE)
#define check_plan_permissions(stmt) ExecCheckRTPerms((stmt)->rtable, true)
#endif

#if PG_VERSION_NUM >= 170000
#define HAVE_LOGIN_TRIGGERS true
#define old_snapshots_expire() false
#define subtransaction_is_allowed() true
#define create_session_wait_set(nevents) CreateWaitEventSet(NULL, nevents)
#else
#define HAVE_LOGIN_TRIGGERS false
#define TransamVariables ShmemVariableCache
#define WaitEventExtensionNew(name) PG_WAIT_EXTENSION
#define old_snapshots_expire() (old_snapshot_threshold >= 0)
#define subtransaction_is_allowed() (!IsInParallelMode())
#define create_session_wait_set(nevents) CreateWaitEventSet(TopMemoryContext, nevents)
#endif

#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#define relation_file_path(rel) \
	(relpathbackend(RelationGetLocator(rel), (rel)->rd_backend, MAIN_FORKNUM).str)
#define adopt_prune_infos(root, copy) ((root)->partPruneInfos = (copy)->partPruneInfos)
#define attribute_is_virtual(attribute) \
	((attribute)->attgenerated == ATTRIBUTE_GENERATED_VIRTUAL)
#else
#define relation_file_path(rel) \
	relpathbackend(RelationGetLocator(rel), (rel)->rd_backend, MAIN_FORKNUM)
#define adopt_prune_infos(root, copy) ((void) 0)
#define attribute_is_virtual(attribute) false
#define CompactAttribute FormData_pg_attribute
#define TupleDescCompactAttr(desc, i) TupleDescAttr(desc, i)
#endif

#endif /* GPUQ6_COMPAT_H */
