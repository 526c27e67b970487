"""A real MinIO server, seen through boto3."""

import uuid
from functools import cached_property

import boto3
from botocore.config import Config

from support.services import Service


class Minio(Service):
    name = "minio"

    @property
    def endpoint(self):
        return self.env["S3_ENDPOINT"]

    @property
    def virtual_host_endpoint(self):
        """Serves BUCKET.localhost, which curl resolves by itself."""
        return self.env["S3_VIRTUAL_HOST_ENDPOINT"]

    @property
    def access_key(self):
        return self.env["S3_ACCESS_KEY"]

    @property
    def secret_key(self):
        return self.env["S3_SECRET_KEY"]

    @cached_property
    def client(self):
        return boto3.client(
            "s3",
            endpoint_url=self.endpoint,
            region_name="us-east-1",
            aws_access_key_id=self.access_key,
            aws_secret_access_key=self.secret_key,
            config=Config(s3={"addressing_style": "path"}, defaults_mode="legacy", proxies={}),
        )

    def create_bucket(self, name=None):
        """Create a bucket, by default with a new name, and return its name."""
        name = name or f"bucket-{uuid.uuid4().hex[:12]}"
        self.client.create_bucket(Bucket=name)
        return name

    def temporary_keys(self):
        """A new AccessKeyId, SecretAccessKey and SessionToken."""
        client = boto3.client(
            "sts",
            endpoint_url=self.endpoint,
            region_name="us-east-1",
            aws_access_key_id=self.access_key,
            aws_secret_access_key=self.secret_key,
            config=self.client.meta.config,
        )
        reply = client.assume_role(RoleArn="arn:minio:iam:::role/any", RoleSessionName="test")
        names = ["AccessKeyId", "SecretAccessKey", "SessionToken"]
        return {name: reply["Credentials"][name] for name in names}

    def keys(self, bucket, prefix=""):
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
        return [entry["Key"] for page in pages for entry in page.get("Contents", [])]

    def download(self, bucket, prefix, folder):
        """Copy the objects under the prefix into the folder, and return the folder."""
        for key in self.keys(bucket, prefix):
            path = folder / key.removeprefix(prefix).lstrip("/")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(self.client.get_object(Bucket=bucket, Key=key)["Body"].read())
        return folder
