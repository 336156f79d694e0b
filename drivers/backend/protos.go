package backend

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	reflection "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"

	"proofmark/drivers/toolset"
)

// schema is what is known of a gRPC server, from reflection or from .proto files.
type schema struct {
	files   *protoregistry.Files
	methods []protoreflect.MethodDescriptor
}

func (s *schema) addService(service protoreflect.ServiceDescriptor) {
	for i := range service.Methods().Len() {
		s.methods = append(s.methods, service.Methods().Get(i))
	}
}

// find takes package.Service/Method, or an end of it that only one method has.
func (s *schema) find(name string) (protoreflect.MethodDescriptor, error) {
	dotted := strings.ReplaceAll(strings.TrimPrefix(name, "/"), "/", ".")
	var found []protoreflect.MethodDescriptor
	for _, method := range s.methods {
		if full := string(method.FullName()); full == dotted {
			return method, nil
		} else if strings.HasSuffix(full, "."+dotted) {
			found = append(found, method)
		}
	}
	if len(found) != 1 {
		return nil, fmt.Errorf("%q names %s; use one of these:\n%s", name, toolset.Count(len(found), "method"),
			toolset.Clip(s.list(), 4000))
	}
	return found[0], nil
}

func (s *schema) list() string {
	streaming := map[bool]string{true: "stream "}
	lines := make([]string, len(s.methods))
	for i, m := range s.methods {
		lines[i] = fmt.Sprintf("%s(%s%s) returns %s%s", route(m), streaming[m.IsStreamingClient()], shape(m.Input()),
			streaming[m.IsStreamingServer()], m.Output().Name())
	}
	return strings.Join(lines, "\n")
}

func route(method protoreflect.MethodDescriptor) string {
	return fmt.Sprintf("%s/%s", method.Parent().FullName(), method.Name())
}

// shape returns a message's name with those of its fields.
func shape(message protoreflect.MessageDescriptor) string {
	fields := make([]string, message.Fields().Len())
	for i := range fields {
		fields[i] = message.Fields().Get(i).JSONName()
	}
	return fmt.Sprintf("%s{%s}", message.Name(), strings.Join(fields, ", "))
}

// compile reads .proto files of the workspace. Imports are sought in
// importPaths, then in every folder above each file.
func compile(ctx context.Context, root string, protos, importPaths []string) (*schema, error) {
	root, err := toolset.Inside(root, ".")
	if err != nil {
		return nil, err
	}
	folders := slices.Clone(importPaths)
	names := make([]string, len(protos))
	for i, file := range protos {
		full, err := toolset.Inside(root, file)
		if err != nil {
			return nil, err
		}
		names[i] = filepath.ToSlash(strings.TrimPrefix(full, root+string(filepath.Separator)))
		for folder := filepath.Dir(names[i]); folder != "." && !filepath.IsAbs(folder); folder = filepath.Dir(folder) {
			folders = append(folders, folder)
		}
	}
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(&protocompile.SourceResolver{
		ImportPaths: append([]string{"."}, folders...),
		Accessor: func(file string) (io.ReadCloser, error) {
			full, err := toolset.Inside(root, file)
			if errors.Is(err, os.ErrNotExist) {
				return nil, os.ErrNotExist // The resolver looks further only after this very error.
			} else if err != nil {
				return nil, err
			}
			return os.Open(full)
		},
	})}
	s := &schema{files: new(protoregistry.Files)}
	// One at a time, since one file may import another under a different name.
	for _, name := range names {
		compiled, err := compiler.Compile(ctx, name)
		if err != nil {
			return nil, fmt.Errorf("cannot compile %s: %w; if an import is missing, give its folder in importPaths",
				name, err)
		}
		s.register(compiled[0])
		for i := range compiled[0].Services().Len() {
			s.addService(compiled[0].Services().Get(i))
		}
	}
	return s, nil
}

// register makes a file's types known, for the Any fields that may hold them.
func (s *schema) register(file protoreflect.FileDescriptor) {
	if s.files.RegisterFile(file) != nil {
		return // It is there already.
	}
	for i := range file.Imports().Len() {
		s.register(file.Imports().Get(i).FileDescriptor)
	}
}

// discover asks a server for its services. The two versions of the protocol differ only in name.
func discover(ctx context.Context, conn *grpc.ClientConn) (*schema, error) {
	s, err := discoverAs(ctx, conn, "v1")
	if status.Code(err) == codes.Unimplemented {
		return discoverAs(ctx, conn, "v1alpha")
	}
	return s, err
}

func discoverAs(ctx context.Context, conn *grpc.ClientConn, version string) (*schema, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true},
		"/grpc.reflection."+version+".ServerReflection/ServerReflectionInfo")
	if err != nil {
		return nil, err
	}
	r := reflector{stream: stream, files: map[string]*descriptorpb.FileDescriptorProto{}}
	listing, err := r.ask(&reflection.ServerReflectionRequest{
		MessageRequest: &reflection.ServerReflectionRequest_ListServices{},
	})
	if err != nil {
		return nil, err
	}
	var services []string
	for _, service := range listing.GetListServicesResponse().GetService() {
		if strings.HasPrefix(service.GetName(), "grpc.reflection.") {
			continue
		}
		services = append(services, service.GetName())
		if _, err := r.ask(&reflection.ServerReflectionRequest{
			MessageRequest: &reflection.ServerReflectionRequest_FileContainingSymbol{
				FileContainingSymbol: service.GetName(),
			},
		}); err != nil {
			return nil, err
		}
	}
	// An import that the server cannot give matters only if a method uses it.
	files, err := protodesc.FileOptions{AllowUnresolvable: true}.NewFiles(&descriptorpb.FileDescriptorSet{
		File: slices.DeleteFunc(slices.Collect(maps.Values(r.files)),
			func(file *descriptorpb.FileDescriptorProto) bool { return file == nil }),
	})
	if err != nil {
		return nil, fmt.Errorf("%w; give its .proto files as protos", err)
	}
	s := &schema{files: files}
	for _, name := range services {
		found, _ := files.FindDescriptorByName(protoreflect.FullName(name))
		if service, ok := found.(protoreflect.ServiceDescriptor); ok {
			s.addService(service)
		}
	}
	return s, nil
}

type reflector struct {
	stream grpc.ClientStream
	files  map[string]*descriptorpb.FileDescriptorProto // nil for one that was asked for and has not come
}

// ask sends one request, keeps the files in the answer, and asks for those that they import.
func (r reflector) ask(request *reflection.ServerReflectionRequest) (*reflection.ServerReflectionResponse, error) {
	_ = r.stream.SendMsg(request) // RecvMsg gives the reason for a failure.
	answer := new(reflection.ServerReflectionResponse)
	if err := r.stream.RecvMsg(answer); err != nil {
		return nil, err
	}
	var imports []string
	for _, encoded := range answer.GetFileDescriptorResponse().GetFileDescriptorProto() {
		file := new(descriptorpb.FileDescriptorProto)
		if err := proto.Unmarshal(encoded, file); err != nil {
			return nil, err
		}
		r.files[file.GetName()] = file
		imports = append(imports, file.GetDependency()...)
	}
	for _, name := range imports {
		if _, asked := r.files[name]; asked {
			continue
		}
		r.files[name] = nil
		if _, err := r.ask(&reflection.ServerReflectionRequest{
			MessageRequest: &reflection.ServerReflectionRequest_FileByFilename{FileByFilename: name},
		}); err != nil {
			return nil, err
		}
	}
	return answer, nil
}
