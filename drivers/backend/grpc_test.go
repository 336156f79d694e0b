package backend

import (
	"context"
	"net"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	testpb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/reflection/grpc_reflection_v1alpha"
	"google.golang.org/grpc/status"
)

// service implements a method of each streaming kind.
type service struct {
	testpb.UnimplementedTestServiceServer
}

func (service) UnaryCall(ctx context.Context, request *testpb.SimpleRequest) (*testpb.SimpleResponse, error) {
	if wanted := request.GetResponseStatus(); wanted != nil {
		return nil, status.Error(codes.Code(wanted.GetCode()), wanted.GetMessage())
	}
	if size := request.GetResponseSize(); size > 0 {
		return &testpb.SimpleResponse{Payload: &testpb.Payload{Body: make([]byte, size)}}, nil
	}
	return &testpb.SimpleResponse{Username: append(metadata.ValueFromIncomingContext(ctx, "user"), "nobody")[0]}, nil
}

func (service) EmptyCall(ctx context.Context, _ *testpb.Empty) (*testpb.Empty, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func (service) StreamingOutputCall(
	_ *testpb.StreamingOutputCallRequest, stream testpb.TestService_StreamingOutputCallServer,
) (err error) {
	for err == nil {
		err = stream.Send(&testpb.StreamingOutputCallResponse{})
	}
	return err
}

func (service) StreamingInputCall(stream testpb.TestService_StreamingInputCallServer) error {
	for n := int32(0); ; n++ {
		if _, err := stream.Recv(); err != nil {
			return stream.SendAndClose(&testpb.StreamingInputCallResponse{AggregatedPayloadSize: n})
		}
	}
}

func (service) FullDuplexCall(stream testpb.TestService_FullDuplexCallServer) error {
	for {
		request, err := stream.Recv()
		if err != nil || stream.Send(&testpb.StreamingOutputCallResponse{Payload: request.GetPayload()}) != nil {
			return nil
		}
	}
}

func serveGRPC(t *testing.T, withReflection func(*grpc.Server)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	server := grpc.NewServer()
	testpb.RegisterTestServiceServer(server, service{})
	withReflection(server)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

func TestGRPCCallsOfEveryStreamingKind(t *testing.T) {
	s, _ := open(t)
	url := serveGRPC(t, func(server *grpc.Server) { reflection.RegisterV1(server) })
	s.Shows(s.OK("bedt_grpc", args{"url": url},
		"grpc.testing.TestService/FullDuplexCall(stream StreamingOutputCallRequest{"))
	s.Shows(s.OK("bedt_grpc", args{
		"url": url, "method": "grpc.testing.TestService/UnaryCall", "headers": args{"user": "ada"},
		"expect": args{"status": "OK", "json": args{"username": "ada"}},
	}), "call")
	two := []args{{"payload": args{"body": "YQ=="}}, {"payload": args{"body": "Yg=="}}}
	s.OK("bedt_grpc", args{
		"url": url, "method": "StreamingInputCall", "send": two,
		"expect": args{"json": args{"aggregatedPayloadSize": 2}},
	})
	s.OK("bedt_grpc", args{
		"url": url, "method": "FullDuplexCall", "send": two,
		"expect": args{"json": args{"#.payload.body": []string{"YQ==", "Yg=="}}},
	})
	s.OK("bedt_grpc", args{
		"url": url, "method": "StreamingOutputCall", "receive": 3, "expect": args{"json": args{"#": 3}},
	})

	s.Fails("bedt_grpc", args{"url": url, "method": "StreamingOutputCall"}, "limit of 1000 messages", "set receive")
	s.Fails("bedt_grpc", args{"url": url, "method": "EmptyCall", "timeoutMs": 300}, "timed out after 300ms")
	s.Fails("bedt_grpc", args{"url": url, "method": "UnaryCall", "send": []args{{"responseSize": maxAnswer}}},
		"larger than max")
	s.Fails("bedt_grpc", args{"url": url, "method": "Other"}, "names 0 methods", "UnaryCall")
	s.Fails("bedt_grpc", args{"url": url, "method": "UnaryCall", "send": two}, "takes one message")
	s.Fails("bedt_grpc", args{"url": url, "method": "UnaryCall", "send": []args{{"size": 1}}}, "responseSize", `"size"`)
	s.Fails("bedt_grpc", args{"url": url, "method": "HalfDuplexCall"}, "does not have this method")
	s.Fails("bedt_grpc", args{"url": freeAddress(t), "method": "UnaryCall"}, "start the server")
}

func TestGRPCStatusesThroughTheOlderReflection(t *testing.T) {
	s, _ := open(t)
	url := serveGRPC(t, func(server *grpc.Server) {
		grpc_reflection_v1alpha.RegisterServerReflectionServer(server,
			reflection.NewServer(reflection.ServerOptions{Services: server}))
	})
	call := func(code codes.Code, expect args) args {
		return args{
			"url": url, "method": "UnaryCall",
			"send": []args{{"responseStatus": args{"code": int(code), "message": "as asked"}}}, "expect": expect,
		}
	}
	s.Saw(s.OK("bedt_grpc", call(codes.NotFound, args{"status": "NOT_FOUND", "contains": "as asked"})))
	s.Saw(s.OK("bedt_grpc", call(codes.Internal, args{})), "answered INTERNAL: as asked")
	s.Saw(s.Fails("bedt_grpc", call(codes.Unavailable, args{"status": "OK"}), "but it is UNAVAILABLE"), "UNAVAILABLE")
}

func TestGRPCFromProtoFiles(t *testing.T) {
	s, _ := open(t)
	url := serveGRPC(t, func(*grpc.Server) {})
	s.Fails("bedt_grpc", args{"url": url, "method": "UnaryCall"}, "no reflection", "protos")

	write(t, s.Host.Root, "proto/testing/v1/types.proto",
		`syntax = "proto3"; package grpc.testing; message Answer { string username = 2; }`)
	write(t, s.Host.Root, "proto/testing/v1/service.proto", `syntax = "proto3"; package grpc.testing;
		import "google/protobuf/empty.proto"; import "testing/v1/types.proto";
		service TestService { rpc UnaryCall(google.protobuf.Empty) returns (Answer); }`)
	protos := []string{"proto/testing/v1/service.proto", "proto/testing/v1/types.proto"}
	s.OK("bedt_grpc", args{"url": url, "method": "UnaryCall", "protos": protos}, `{"username":"nobody"}`)
	s.Fails("bedt_grpc", args{
		"url": freeAddress(t), "method": "UnaryCall", "protos": protos, "expect": args{"status": "UNAVAILABLE"},
	}, "start the server")

	write(t, s.Host.Root, "bad.proto", "syntax = \"proto3\";\nmessage {")
	s.Fails("bedt_grpc", args{"url": url, "protos": []string{"bad.proto"}}, "bad.proto:2")
}
